\name{predict_borrowing}
\alias{predict_borrowing}
\title{Predict borrowing of strength before extracting an outcome}
\description{
A rough prediction from counts of studies, or a much better one from a table of study sizes and
rough event rates.
}
\usage{
predict_borrowing(source, ..., data)
}
\arguments{
  \item{source, data}{Optionally, a data frame or file of study sizes, or a whole table of
    outcomes. Give one of the two.}
  \item{...}{Columns, as \link{metatip-columns} describes, and the options below, by name.}
}
\section{Options}{
  \describe{
    \item{\code{studies}}{How many report each outcome, such as \code{c(death = 8, relapse = 14)}.}
    \item{\code{both}}{How many report both.}
    \item{\code{within_correlation, largest_correlation}}{Guesses at the mean and the largest.}
    \item{\code{subset}}{The outcome that is a subset of the other. It does not choose rows here.}
    \item{\code{rates}}{Each outcome's rough share of patients with the event, by name.}
    \item{\code{relation}}{For two binary outcomes: \code{"subset"} or \code{"exclusive"}.}
    \item{\code{measure}}{For binary outcomes: \code{"OR"}, \code{"RR"} or \code{"RD"}.}
    \item{\code{model}}{\code{"design"}, \code{"early"}, \code{"seven"}, a result of
      \code{\link{train_borrowing_model}}, the path of a saved model, or named coefficients.}
    \item{\code{level, seed}}{Of the prediction intervals, and of the simulation.}
  }
}
\value{
A \link{metatip_result} whose \code{summary} has \code{outcome, bos, lower, upper}.
}
\examples{
\dontrun{
predict_borrowing(studies = c(death = 8, relapse = 14), both = 7, within_correlation = 0.6)
}
}
