\name{use_pymetatip}
\alias{use_pymetatip}
\alias{metatip}
\title{Point R at the Python package}
\description{
Call it once in each R process, before an analysis. The environment need not be activated, and its
own CmdStan is found. Without this call, \pkg{reticulate} chooses the Python, as it does from
\env{RETICULATE_PYTHON}.
}
\usage{
use_pymetatip(path, separate = FALSE)
}
\arguments{
  \item{path}{A checkout of pymetatip, whose environment is created if need be; or a conda or
    virtual environment that holds pymetatip; or its Python program.}
  \item{separate}{Whether to run Python in a process of its own even if it could be embedded.}
}
\details{
\pkg{reticulate} embeds Python where it can. Python gets its own process if it belongs to a conda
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
use_pymetatip("~/pymetatip")
}
}
