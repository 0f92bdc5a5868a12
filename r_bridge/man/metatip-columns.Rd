\name{metatip-columns}
\alias{metatip-columns}
\title{Naming columns and choosing rows}
\description{
Usual column names, such as those of \pkg{metafor} and \pkg{meta}, are recognised. Give any other
as an argument: a bare name, a string, or an expression in the data's columns.
}
\section{Arguments}{
  \describe{
    \item{Two arms a row}{\code{study, events_t, n_t, events_c, n_c}; or \code{slab, ai, bi, ci,
      di, n1i, n2i}; or \code{studlab, event.e, n.e, event.c, n.c}.}
    \item{One arm a row}{\code{study, treatment, events, n}.}
    \item{Rates}{\code{time_t, time_c} in place of the sizes; or \code{x1i, t1i, x2i, t2i}; or
      \code{time.e, time.c}. With one arm a row, \code{time}.}
    \item{Means}{\code{mean_t, sd_t, mean_c, sd_c} in place of the events; or \code{m1i, sd1i,
      m2i, sd2i}; or \code{mean.e, sd.e, mean.c, sd.c}. With one arm a row, \code{mean, sdi}.}
    \item{\code{covariates}}{Columns that describe whole studies, as names or as a formula such
      as \code{~ dose + setting}.}
    \item{Effects}{\code{yi}, with \code{vi} or \code{sei}.}
    \item{Outcomes}{\code{y_NAME} with \code{se_NAME} or \code{var_NAME}, and \code{corr}; or
      \code{outcome}.}
    \item{\code{columns}}{The same in one vector, such as \code{c(events_t = "deaths")}.}
    \item{\code{subset}}{A condition, or rows by number or name. Rows for which the condition is
      \code{NA} are left out, with a message.}
  }
  Expressions and \code{subset} need a data frame. With a fit or a file, give only names.
}
\examples{
\dontrun{
read_arms(data = metadat::dat.bcg, events_t = tpos, n_t = tpos + tneg,
          events_c = cpos, n_c = cpos + cneg, subset = year > 1960)
}
}
