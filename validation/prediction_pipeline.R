# The steps of train_borrowing_model for nested outcomes, written apart from it with metafor, lme4
# and lm. tests/prediction/test_training.py checks against it; benchmarks/prediction.py times it.
suppressMessages({library(metafor); library(lme4)})

one_review <- function(rows) {
  es <- escalc("OR", ai = events_t, n1i = n_t, ci = events_c, n2i = n_c, data = rows)
  es <- es[order(match(es$study, es$study)), ]
  zero <- with(es, pmin(events_t, n_t - events_t, events_c, n_c - events_c) == 0)
  V <- diag(es$vi)
  correlations <- NULL
  for (part in which(duplicated(es$study))) {
    both <- c(part - 1, part)[order(es$outcome[c(part - 1, part)] == "part")]
    arm <- function(events, n) {
      n <- n[both] + zero[both]
      risk <- (events[both] + zero[both] / 2) / n
      1 / (sqrt(prod(n)) * risk[1] * (1 - risk[2]))
    }
    r <- (arm(es$events_t, es$n_t) + arm(es$events_c, es$n_c)) / sqrt(prod(es$vi[both]))
    if (r > 1 - 1e-8) r <- 0.99
    V[part, part - 1] <- V[part - 1, part] <- r * sqrt(prod(es$vi[both]))
    correlations <- c(correlations, r)
  }
  es$outcome <- factor(es$outcome, unique(rows$outcome))
  common <- rma.mv(yi, V, mods = ~ outcome - 1, data = es)
  random <- try(rma.mv(yi, V, mods = ~ outcome - 1, random = ~ outcome | study, struct = "UN",
                       data = es), silent = TRUE)
  alone <- function(method) sapply(split(es, es$outcome), function(own) {
    tryCatch(rma(yi, vi, data = own, method = method)$se, error = function(error) NA)
  })
  all <- length(unique(es$study))
  own <- as.vector(table(es$outcome))
  both <- length(correlations)
  data.frame(
    review = rows$review[1], bos = 100 * (1 - (common$se / alone("EE"))^2),
    random_se = if (inherits(random, "rma")) random$se else NA, univariate_se = alone("REML"),
    percent_missing_outcome = 100 * (1 - own / all), percent_missing_any = 100 * (1 - both / all),
    studies = all, studies_only_outcome = own - both, studies_both = both,
    mean_correlation = mean(correlations), largest_correlation = max(correlations)
  )
}

build <- function(data, terms, select) {
  repeat {
    fit <- lm(reformulate(c("1", terms), "bos"), data)
    p <- coef(summary(fit))[-1, 4, drop = FALSE]
    if (!select || length(p) == 0 || max(p) < 0.1) return(fit)
    terms <- rownames(p)[-which.max(p)]
  }
}

validated <- function(data, terms, select, samples) {
  r2 <- function(y, predicted) 1 - sum((y - predicted)^2) / sum((y - mean(y))^2)
  checks <- sapply(samples, function(rows) {
    fit <- build(data[rows, ], terms, select)
    predicted <- predict(fit, data)
    slope <- if (fit$rank > 1) cov(data$bos, predicted) / var(predicted) else NA
    c(r2(data$bos[rows], fitted(fit)) - r2(data$bos, predicted), slope)
  })
  fit <- build(data, terms, select)
  slope <- mean(checks[2, ], na.rm = TRUE)
  shrunken <- slope * coef(fit)[-1]
  intercept <- mean(data$bos - as.matrix(data[names(shrunken)]) %*% shrunken)
  list(r2_corrected = summary(fit)$r.squared - mean(checks[1, ]), slope = slope,
       se = coef(summary(fit))[, 2], shrunken = c(intercept, shrunken), terms = names(shrunken))
}

# `drawn` has a row for each bootstrap sample: the positions of its reviews.
pipeline <- function(corpus, drawn) suppressWarnings(suppressMessages({
  data <- do.call(rbind, lapply(split(corpus, match(corpus$review, corpus$review)), one_review))
  terms <- names(data)[-(1:4)]
  unadjusted <- do.call(rbind, lapply(list(data$bos, log(pmax(data$bos, 0.01))), function(y) {
    review <- data$review
    t(sapply(data[terms], function(x) coef(summary(lmer(y ~ x + (1 | review))))[2, 1:2]))
  }))
  samples <- apply(drawn, 1, function(reviews) c(2 * reviews - 1, 2 * reviews), simplify = FALSE)
  list(data = data, descriptives = sapply(data[c("bos", terms)], quantile), unadjusted = unadjusted,
       full = validated(data, terms, FALSE, samples),
       selected = validated(data, terms, TRUE, samples))
}))
