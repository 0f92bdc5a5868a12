\name{borrowing_of_strength}
\alias{borrowing_of_strength}
\title{Borrowing of strength in a multivariate meta-analysis}
\description{
The percentage of each pooled estimate's precision that comes from the other outcomes, and each
study's direct and borrowed weight.
}
\usage{
borrowing_of_strength(source, ..., data)
}
\arguments{
  \item{source, data}{An \code{rma.mv}, \code{mvmeta} or \code{mixmeta} fit, a data frame,
    or the path of a file. Give one of the two.}
  \item{...}{Columns, as \link{metatip-columns} describes, and the options below, by name.}
}
\section{Options}{
  \describe{
    \item{\code{method}}{\code{"reml"}, \code{"ml"}, \code{"common"} or \code{"bayes"}. By default a
      fit is taken as it is, and a table is fitted by REML.}
    \item{\code{within_correlation}}{One within-study correlation to assume for all.}
    \item{\code{relation}}{For two binary outcomes: \code{"subset"} or \code{"exclusive"}.}
    \item{\code{measure}}{For binary outcomes: \code{"OR"}, \code{"RR"} or \code{"RD"}.}
    \item{\code{level}}{Of the intervals.}
    \item{\code{priors}}{For \code{"bayes"}: a named list of \code{tau} and \code{lkj}.}
    \item{\code{seed}}{For \code{"bayes"}.}
  }
}
\value{
A \link{metatip_result} with the data frames \code{summary}, \code{weights} and
\code{univariate} among others.
}
\references{
Hattle et al. (2022), Systematic Reviews, \doi{10.1186/s13643-022-01999-0}.
}
\examples{
\dontrun{
borrowing_of_strength("fit.rds")
}
}
