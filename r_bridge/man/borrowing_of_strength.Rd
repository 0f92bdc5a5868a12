\name{borrowing_of_strength}
\alias{borrowing_of_strength}
\title{Borrowing of strength and study weights}
\description{
The percentage of each pooled estimate's precision that comes from the other outcomes, or in a
network from indirect evidence, and each study's direct and borrowed weight. Multilevel, crossed and
\code{robust()} fits are taken as they are. A fit with one outcome gets its study weights.
}
\usage{
borrowing_of_strength(source, ..., data)
}
\arguments{
  \item{source, data}{A fit of \code{rma.mv}, \code{rma}, meta, mvmeta, mixmeta or
    netmeta; a data frame of outcomes, arms or contrasts; or the path of a file. Give one of the two.}
  \item{...}{Columns, as \link{metatip-columns} describes, and the options below, by name.}
}
\section{Options}{
  \describe{
    \item{\code{method}}{\code{"reml"}, \code{"ml"}, \code{"common"}, \code{"bayes"}, or
      \code{"riley"} where no within-study correlation is known. By default a
      fit is taken as it is, and a table is fitted by REML.}
    \item{\code{within_correlation}}{One within-study correlation to assume for all.}
    \item{\code{relation}}{For two binary outcomes: \code{"subset"} or \code{"exclusive"}.}
    \item{\code{measure}}{For counts: \code{"OR"}, \code{"RR"} or \code{"RD"}. For estimates: what they
      are, such as \code{"HR"}.}
    \item{\code{reference}}{The treatment that a network's comparisons start from.}
    \item{\code{study, outcome}}{For a fit: the columns of its data that hold them, if they are not
      found.}
    \item{\code{level}}{Of the intervals; by default a fit's own.}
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
