\name{priors}
\alias{priors}
\alias{prior_normal}
\alias{prior_half_normal}
\alias{prior_uniform}
\alias{prior_beta}
\title{Priors for a tipping-point analysis}
\description{
Pass them to \code{\link{tipping_point}} in a list with any of the names \code{mean} (normal),
\code{sd} (half-normal or uniform) and \code{rho} (uniform, or beta scaled to rho's range).
}
\usage{
prior_normal(mean, sd)
prior_half_normal(scale)
prior_uniform(lower, upper)
prior_beta(a, b)
}
\arguments{
  \item{mean, sd, scale, lower, upper, a, b}{The distribution's parameters.}
}
\value{
The checked prior as text, such as \code{"HalfNormal(1)"}, which can also be typed directly.
}
\examples{
\dontrun{
tipping_point(example_data("mers"), priors = list(sd = prior_half_normal(1)))
}
}
