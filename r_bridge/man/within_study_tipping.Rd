\name{within_study_tipping}
\alias{within_study_tipping}
\title{Tipping points of an assumed within-study correlation}
\description{
Refits a multivariate or multilevel meta-analysis over a range of within-study correlations, and
finds where its conclusions flip. Each refit keeps the fit's moderators, random effects and kind of
interval. The correlation has no posterior, so there are no probabilities.
}
\usage{
within_study_tipping(source, ..., data)
}
\arguments{
  \item{source, data}{An \code{rma.mv}, \code{mvmeta} or \code{mixmeta} fit, a data frame,
    or the path of a file. Give one of the two.}
  \item{...}{Columns, as \link{metatip-columns} describes, and the options below, by name.}
}
\section{Options}{
  \describe{
    \item{\code{method}}{\code{"reml"}, \code{"ml"} or \code{"common"}; or \code{"riley"}, to set the
      overall-correlation model beside the sweep.}
    \item{\code{within_correlation}}{The original guess, if the source holds none.}
    \item{\code{search}}{The range to search.}
    \item{\code{relation}}{For two binary outcomes: \code{"subset"} or \code{"exclusive"}.}
    \item{\code{measure}}{For counts: \code{"OR"}, \code{"RR"} or \code{"RD"}. For estimates: what they
      are, such as \code{"HR"}.}
    \item{\code{level, thresholds, null}}{As in \code{\link{tipping_point}}.}
  }
}
\value{
A \link{metatip_result} with \code{original}, \code{curve} and \code{ranges}.
}
\examples{
\dontrun{
within_study_tipping("fit.rds", search = c(0, 0.95))
}
}
