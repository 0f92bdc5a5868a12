\name{use_pymetatip}
\alias{use_pymetatip}
\alias{metatip}
\title{Point R at the Python package}
\description{
Give it the wheel for your platform once, and it installs that into a Python environment of its
own, which later sessions find without being told. No compiler or shell is needed.

To use a checkout or an environment of your own instead, call it in each R process, before an
analysis. The environment need not be activated, and its own CmdStan is found.
}
\usage{
use_pymetatip(path, separate = FALSE, python = NULL)
}
\arguments{
  \item{path}{A wheel of pymetatip (a \file{.whl} file); or a checkout, whose environment is created
    if need be; or a conda or virtual environment that holds pymetatip; or its Python program.}
  \item{separate}{Whether to run Python in a process of its own even if it could be embedded.}
  \item{python}{For a wheel, the Python (3.14 or later) from which the environment is made. By
    default \pkg{reticulate} looks for one.}
}
\details{
A wheel's environment is kept in \code{tools::R_user_dir("metatip")}, and its libraries are fetched
by pip. Another wheel replaces it once that is seen to work. Delete the folder to remove it.

Without this call, metatip uses \env{RETICULATE_PYTHON}, else the wheel's environment, else the
Python that \pkg{reticulate} chooses.

\pkg{reticulate} embeds Python where it can. Python gets its own process if it is the wheel's,
if it belongs to a conda
environment that this R does not, because their shared libraries clash, or if \pkg{reticulate} has
already started another Python. Results are the same either way.

Errors have the class \code{metatip_error}, and also \code{metatip_input_error} or
\code{metatip_engine_error} where the fault is in the input, or in Python or Stan.
}
\value{
The path of the Python program, invisibly.
}
\examples{
\dontrun{
use_pymetatip(file.choose()) # the wheel that you downloaded
use_pymetatip("~/pymetatip") # or a checkout
}
}
