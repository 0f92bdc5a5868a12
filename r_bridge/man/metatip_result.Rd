\name{metatip_result}
\alias{metatip_result}
\alias{print.metatip_result}
\alias{format.metatip_result}
\alias{summary.metatip_result}
\alias{print.summary.metatip_result}
\alias{as.data.frame.metatip_result}
\alias{tidy.metatip_result}
\alias{tidy}
\alias{plot.metatip_result}
\title{Results of an analysis}
\description{
A result is a list of plain data frames and values, named as in Python. It survives
\code{\link{saveRDS}}, and of these methods only \code{plot} needs Python.
}
\usage{
\method{print}{metatip_result}(x, ...)
\method{format}{metatip_result}(x, ...)
\method{summary}{metatip_result}(object, ...)
\method{as.data.frame}{metatip_result}(x, row.names = NULL, optional = FALSE, ..., table = NULL)
\method{tidy}{metatip_result}(x, table = NULL, ...)
\method{plot}{metatip_result}(x, kind = NULL, path = NULL, ...)
}
\arguments{
  \item{x, object}{A result.}
  \item{table}{The name of one of its data frames; by default the main one.}
  \item{kind}{The figure to draw; by default the main one. An unknown name lists the others.}
  \item{path}{A PNG, SVG or PDF file to write, in place of drawing on the current device.}
  \item{row.names, optional, ...}{Unused.}
}
\details{
Figures and reports are made from the result's data frames, so edit only copies of those.
}
\value{
\code{summary} gives the main tables and the verdict. \code{tidy} gives the same data frame as
\code{as.data.frame}, with the names \code{term, estimate, std.error, conf.low, conf.high}.
}
