\name{read_arms}
\alias{read_arms}
\title{The counts that an analysis would use}
\description{
Recovers the uncorrected counts from a fit, with the studies that it dropped, and prints what was
found or assumed.
}
\usage{
read_arms(source, ..., data)
}
\arguments{
  \item{source, data}{As in \code{\link{tipping_point}}. Give one of the two.}
  \item{...}{Columns, as \link{metatip-columns} describes, and the options below, by name.}
}
\section{Options}{
  \describe{
    \item{\code{reference}}{The control treatment of a long table.}
  }
}
\value{
A data frame of \code{study, treatment, events, n}, one row an arm, with the attributes
\code{reference} and \code{notes}.
}
\examples{
\dontrun{
read_arms(metafor::escalc("OR", tpos, tneg, cpos, cneg, data = metadat::dat.bcg))
}
}
