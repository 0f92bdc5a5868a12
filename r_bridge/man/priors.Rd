\name{priors}
\alias{priors}
\alias{prior_normal}
\alias{prior_half_normal}
\alias{prior_uniform}
\alias{prior_beta}
\alias{prior_log_normal}
\alias{prior_log_t}
\alias{prior_student_t}
\alias{prior_fisher_normal}
\title{Priors for a tipping-point analysis}
\description{
Pass them to \code{\link{tipping_point}} in a list with any of the names \code{mean} (normal),
\code{effect} (t or normal), \code{sd} (log-t, log-normal, half-normal or uniform), \code{sd_ratio}
(log-t or log-normal) and \code{rho} (Fisher-normal, uniform, or beta scaled to rho's range). Those left out
keep their defaults, which were learnt from Cochrane reviews.
}
\usage{
prior_normal(mean, sd)
prior_half_normal(scale)
prior_uniform(lower, upper)
prior_beta(a, b)
prior_log_normal(mean, sd)
prior_log_t(df, location, scale)
prior_student_t(df, location, scale)
prior_fisher_normal(mean, sd)
}
\arguments{
  \item{mean, sd, scale, lower, upper, a, b, df, location}{The distribution's parameters: of the
    log for the log-normal and log-t, and of \code{atanh(rho)} for the Fisher-normal.}
}
\value{
The checked prior as text, such as \code{"HalfNormal(1)"}, which can also be typed directly.
}
\examples{
\dontrun{
tipping_point(example_data("mers"), priors = list(sd = prior_half_normal(1)))
}
}
