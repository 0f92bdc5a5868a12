# Fits 200 seeded random multivariate data sets with metafor::rma.mv, by ML and REML, and stores
# data and answers for tests/borrowing/test_batch.py. About a minute:
#   ./run Rscript validation/borrowing_metafor.R
suppressMessages(library(metafor))
set.seed(2027)

random_data <- function() {
  k <- sample(2:4, 1, prob = c(6, 3, 1))
  n <- sample((k + 3):24, 1)
  root <- matrix(rnorm(k * sample(k, 1)), k) * sample(c(0, 0.1, 0.3, 1), 1)
  se <- round(exp(rnorm(n, -1.2, 0.5) + matrix(rnorm(n * k, 0, 0.2), n)), 3)
  corr <- round(runif(n, -0.8 / (k - 1), 0.95), 2)
  blocks <- lapply(seq_len(n), function(i) (diag(1 - corr[i], k) + corr[i]) * tcrossprod(se[i, ]))
  y <- round(t(sapply(blocks, function(s) t(chol(s + tcrossprod(root))) %*% rnorm(k))), 3)
  absent <- matrix(runif(n * k) < sample(c(0, 0.2, 0.4), 1), n)
  absent[seq_len(n) <= 4 | rowSums(absent) == k, ] <- FALSE
  y[absent] <- se[absent] <- NA
  list(y = y, se = se, corr = corr, blocks = blocks)
}

fit <- function(data, method) {
  long <- data.frame(y = c(t(data$y)), study = c(t(row(data$y))), outcome = factor(t(col(data$y))))
  found <- tryCatch(suppressWarnings(rma.mv(
    y, bldiag(data$blocks), mods = ~ outcome - 1, random = ~ outcome | study, struct = "UN",
    data = long, method = method, control = list(REMLf = FALSE)
  )), error = function(error) NULL)
  if (!is.null(found)) {
    list(estimate = c(found$beta), se = found$se, log_likelihood = c(logLik(found)))
  }
}

cases <- replicate(200, simplify = FALSE, {
  data <- random_data()
  c(data[c("y", "se", "corr")], list(ml = fit(data, "ML"), reml = fit(data, "REML")))
})
lines <- sapply(cases, jsonlite::toJSON, digits = 10, auto_unbox = TRUE, na = "null", null = "null")
writeLines(lines, "tests/borrowing/metafor_random.jsonl")
