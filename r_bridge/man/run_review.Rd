\name{run_review}
\alias{run_review}
\title{Tipping points of every meta-analysis in a review}
\description{
Analyses each meta-analysis of a Cochrane review or a long table. One that cannot run gets a row
with the reason. Options of \code{\link{tipping_point}} apply to all.
}
\usage{
run_review(source, ..., data)
}
\arguments{
  \item{source, data}{A RevMan file, a Cochrane data package, or a data frame or file with
    columns that tell its meta-analyses apart. Give one of the two.}
  \item{...}{Columns, as \link{metatip-columns} describes, and the options below, by name.}
}
\section{Options}{
  \describe{
    \item{\code{by}}{Those columns, such as \code{c(review, analysis)}.}
    \item{\code{out}}{A folder for the summary and reports. A second run goes on from the first.}
    \item{\code{reference}}{The control treatment of a long table.}
    \item{\code{cores, dask}}{How many cores to use, or the address of a Dask scheduler.}
    \item{\code{reports, progress}}{Whether to write reports, and to show progress.}
  }
}
\value{
A \link{metatip_result} whose \code{summary} has a row for each analysis, most fragile first.
}
\examples{
\dontrun{
run_review("review.rm5", out = "tipping")
}
}
