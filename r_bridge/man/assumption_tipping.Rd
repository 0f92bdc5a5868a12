\name{assumption_tipping}
\alias{assumption_tipping}
\title{Tipping points of any value that an analysis assumed}
\description{
Repeats your own analysis over a range of a value that you had to impute, such as a pre-post or
crossover correlation, a cluster trial's ICC or an SD, and finds where its conclusion flips.
}
\usage{
assumption_tipping(make, ...)
}
\arguments{
  \item{make}{A function from the value to a fit of metafor, meta, netmeta, mvmeta or mixmeta, whose
    own estimates and intervals are used; or to a data frame of studies, which is fitted here. It is
    called at most 40 times. Values at which it fails are reported, and nothing is said of them.}
  \item{...}{The options below. \code{over} and \code{assumed} are required.}
}
\section{Options}{
  \describe{
    \item{\code{over}}{The two ends of the range to search.}
    \item{\code{assumed}}{The value that your analysis used.}
    \item{\code{name}}{What the frames, figures and paragraphs call the value.}
    \item{\code{method}}{For a data frame: \code{"reml"}, \code{"ml"} or \code{"common"}.}
    \item{\code{level}}{For a data frame: of the intervals. A fit has its own.}
    \item{\code{measure}}{What the estimates are, if they do not say; for counts, what to compute.}
    \item{\code{thresholds, null, reference, columns}}{As in \code{\link{tipping_point}}.}
  }
}
\value{
A \link{metatip_result} with \code{original}, \code{curve} and \code{ranges}. \code{diagnostics} has
a row for each call, with its error if it failed.
}
\examples{
\dontrun{
make <- function(r) {
  metafor::rma(measure = "SMCR", m1i = post, m2i = pre, sd1i = sd, ni = n, ri = rep(r, nrow(trials)),
               data = trials)
}
assumption_tipping(make, over = c(0, 0.95), assumed = 0.5, name = "r")
}
}
