\name{train_borrowing_model}
\alias{train_borrowing_model}
\title{Train a model that predicts borrowing of strength}
\description{
Finds what predicts borrowing of strength in a corpus of reviews, and validates the model by
bootstrap.
}
\usage{
train_borrowing_model(source, ..., data)
}
\arguments{
  \item{source, data}{A data frame or file with
    \code{review, study, outcome, events_t, n_t, events_c, n_c}. Give one of the two.}
  \item{...}{Columns, as \link{metatip-columns} describes, and the options below, by name.}
}
\section{Options}{
  \describe{
    \item{\code{relation}}{For two binary outcomes: \code{"subset"} or \code{"exclusive"}.}
    \item{\code{measure}}{For binary outcomes: \code{"OR"}, \code{"RR"} or \code{"RD"}.}
    \item{\code{method}}{\code{"common"}, \code{"ml"} or \code{"reml"}.}
    \item{\code{inclusion}}{\code{"paper"}, \code{"studies"} or \code{"none"}.}
    \item{\code{resample}}{\code{"reviews"} or \code{"rows"}.}
    \item{\code{bootstrap}}{The number of bootstrap samples.}
    \item{\code{new}}{More reviews, to predict but not to train on.}
    \item{\code{level, seed}}{Of the prediction intervals, and of the bootstrap.}
  }
}
\value{
A \link{metatip_result}, to pass to \code{\link{predict_borrowing}} as \code{model}.
}
\examples{
\dontrun{
train_borrowing_model("corpus.csv", relation = "subset") |> save_model("model.json")
}
}
