\name{tipping_point}
\alias{tipping_point}
\title{Tipping points of a meta-analysis}
\description{
Finds where the conclusion would flip if the between-arm correlation (or the heterogeneity) took
another value, and how probable those values are.
}
\usage{
tipping_point(source, ..., data)
}
\arguments{
  \item{source, data}{A data frame, a fit or table made by \pkg{metafor} or \pkg{meta}, or the
    path of a CSV, Excel, RevMan or \file{.rds} file. Three or more treatments make a network.
    Give one of the two.}
  \item{...}{Columns, as \link{metatip-columns} describes, and the options below, by name.}
}
\section{Options}{
  \describe{
    \item{\code{model}}{\code{"arm"} sweeps the correlation rho. \code{"contrast"} sweeps the
      heterogeneity SD tau, for any estimates with variances. By default, the first if there are arms.}
    \item{\code{family}}{\code{"binomial"}, \code{"beta-binomial"}, \code{"poisson"} or
      \code{"normal"}; by default the source's.}
    \item{\code{covariates, at}}{Moderators, by default the fit's, and the values at which to give the effect.}
    \item{\code{link}}{\code{"logit"}, \code{"probit"} or \code{"cloglog"}.}
    \item{\code{sd}}{\code{"equal"} or \code{"unequal"} between-study SDs; \code{"auto"} uses DIC.}
    \item{\code{rho, tau}}{The range to search, such as \code{c(0, 0.99)}. It leaves the prior alone.}
    \item{\code{level}}{Of the credible intervals; by default the fit's, or 0.95.}
    \item{\code{priors}}{A named list of \link{priors}, or \code{"paper"} for the published
      analysis. The defaults were learnt from Cochrane reviews.}
    \item{\code{marginal}}{\code{"exact"} marginal risks, or the approximation of the \code{"paper"}.}
    \item{\code{method}}{\code{"quadrature"}, \code{"nuts"} or \code{"auto"}.}
    \item{\code{thresholds}}{Relative changes that count as tipping; by default \code{c(0.15, 0.3)}.}
    \item{\code{null}}{Decision thresholds in place of no effect, such as \code{c(RR = 0.8)}.}
    \item{\code{control_risk}}{The control risk for absolute effects.}
    \item{\code{reference}}{The control treatment of a long table.}
    \item{\code{measure}}{What the verdict is about, such as \code{"RR"}; by default the fit's.}
    \item{\code{small_values}}{\code{"desirable"} or \code{"undesirable"}, for a network's ranks.}
    \item{\code{seed}}{The same seed gives the same numbers in R, Python and the shell.}
  }
}
\value{
A \link{metatip_result} with the data frames \code{original}, \code{curve}, \code{ranges},
\code{density} and \code{models} among others, the \code{verdict}, and the tipping
\code{probability}.
}
\references{
Han et al. (2024), BMC Medical Research Methodology, \doi{10.1186/s12874-024-02263-w}.
}
\examples{
\dontrun{
tip <- example_data("mers") |> tipping_point()
plot(tip)
tipping_point(data = metadat::dat.bcg, ai = tpos, bi = tneg, ci = cpos, di = cneg)
}
}
