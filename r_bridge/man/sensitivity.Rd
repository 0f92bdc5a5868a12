\name{sensitivity}
\alias{sensitivity}
\title{Repeat a tipping-point analysis under other assumptions}
\description{
The estimate, tipping range and probability under other priors, SD models and links, and without
each study.
}
\usage{
sensitivity(x, ...)
}
\arguments{
  \item{x}{A result of \code{\link{tipping_point}}.}
  \item{...}{\code{checks}: any of \code{"priors"}, \code{"sd"}, \code{"link"},
    \code{"single_arm"}, \code{"double_zero"} and \code{"leave_one_out"}. By default, all.}
}
\value{
A \link{metatip_result} whose \code{summary} has a row for each check.
}
