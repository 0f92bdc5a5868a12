\name{metatip_result}
\alias{metatip_result}
\alias{print.metatip_result}
\alias{format.metatip_result}
\alias{knit_print.metatip_result}
\alias{summary.metatip_result}
\alias{print.summary.metatip_result}
\alias{as.data.frame.metatip_result}
\alias{tidy.metatip_result}
\alias{tidy}
\alias{glance.metatip_result}
\alias{glance}
\alias{plot.metatip_result}
\alias{autoplot.metatip_result}
\title{Results of an analysis}
\description{
A result is a list of plain data frames and values, named as in Python. It survives
\code{\link{saveRDS}}, and of these methods only the figures and \code{digits} need Python.
}
\usage{
\method{print}{metatip_result}(x, digits = NULL, ...)
\method{format}{metatip_result}(x, digits = NULL, ...)
\method{summary}{metatip_result}(object, ...)
\method{as.data.frame}{metatip_result}(x, row.names = NULL, optional = FALSE, ..., table = NULL)
\method{tidy}{metatip_result}(x, table = NULL, ...)
\method{glance}{metatip_result}(x, ...)
\method{plot}{metatip_result}(x, kind = NULL, path = NULL, ...)
\method{autoplot}{metatip_result}(object, kind = NULL, measure = NULL, ...)
}
\arguments{
  \item{x, object}{A result.}
  \item{digits}{Significant figures; by default three.}
  \item{table}{The name of one of its data frames; by default the main one.}
  \item{kind}{The figure to draw; by default the main one. An unknown name lists the others.}
  \item{path}{A file to write, such as a PDF, SVG, EPS, TIFF or PNG, in place of drawing on the
    current device.}
  \item{measure}{The measure to draw, such as \code{"RR"}; by default that of the verdict.}
  \item{...}{For \code{plot}: \code{measure}, \code{panels}, \code{size} (width and height in
    inches), \code{title} and \code{dpi}.}
  \item{row.names, optional}{Unused.}
}
\details{
In knitr and Quarto, a result on a line of its own is rendered as sentences and tables;
\code{print} gives the console's text.

Figures and reports are made from the result's data frames, so edit only copies of those.
}
\value{
\code{summary} gives the main tables and the verdict. \code{tidy} gives the same data frame as
\code{as.data.frame}, with the names \code{term, estimate, std.error, conf.low, conf.high}.
\code{glance} gives one row: the verdict and its headline numbers. \code{autoplot}, which needs
\pkg{ggplot2}, gives a ggplot to restyle as you like.
}
