\name{report}
\alias{report}
\alias{paragraphs}
\alias{citations}
\alias{save_result}
\alias{load_result}
\alias{save_table}
\alias{save_model}
\title{Report and save a result}
\description{
\code{report} writes a self-contained HTML page. \code{paragraphs} and \code{citations} give text
for a paper. \code{save_result} and \code{load_result} use JSON that Python reads and writes too.
\code{save_table} writes a review's summary as CSV or Excel, and \code{save_model} a trained model.
}
\usage{
report(x, path, ...)
paragraphs(x, ...)
citations(x)
save_result(x, path, ...)
load_result(path)
save_table(x, path, ...)
save_model(x, path, ...)
}
\arguments{
  \item{x}{A \link{metatip_result}.}
  \item{path}{A file.}
  \item{...}{For \code{save_model}, \code{which} of the models to save; for \code{paragraphs}, \code{digits}.}
}
\value{
Those that write a file return \code{x}, invisibly.
}
