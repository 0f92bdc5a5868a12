\name{example_data}
\alias{example_data}
\title{Example meta-analyses}
\description{
Infections by physical distance (\code{"mers"}, 8 studies) and by mask use (\code{"masks"}, 26).
They reproduce the article's pooled risk ratios, but were not checked against it row by row.
}
\usage{
example_data(name)
}
\arguments{
  \item{name}{\code{"mers"} or \code{"masks"}.}
}
\value{
A data frame of \code{study, events_t, n_t, events_c, n_c}.
}
\source{
Chu et al., Lancet 2020;395:1973-87.
}
