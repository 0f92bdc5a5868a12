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
