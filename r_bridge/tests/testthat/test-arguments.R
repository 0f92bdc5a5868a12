skip_without_python()

test_that("NAs, factors of digits and labels in any script go there and back", {
  expect_arms(read_arms(counts))
})

test_that("columns are bare names, strings, expressions or vectors", {
  held <- "lost"
  expect_arms(read_arms(
    data = trials, study = who, events_t = died, n_t = "treated", events_c = held, n_c = controls
  ))
  expect_arms(trials |> read_arms(
    slab = who, ai = died, bi = treated - died, ci = lost, di = controls - lost
  ))
  expect_arms(read_arms(
    trials,
    columns = c(study = who, events_t = died, n_t = treated, events_c = "lost", n_c = controls)
  ))
  mapping <- stats::setNames(names(trials)[1:5], names(counts))
  expect_arms(read_arms(trials, columns = mapping))
  expect_arms(with(trials, read_arms(
    studlab = who, event.e = died, n.e = treated, event.c = lost, n.c = controls
  )))
})

test_that("a computed column does not overwrite one that another argument names", {
  swapped <- counts[1:4, ] |>
    read_arms(events_t = events_c + 0, n_t = n_c, events_c = events_t, n_c = n_t)
  expect_identical(swapped$events[1:2], c(11L, 4L))
})

test_that("subset chooses rows, and names those for which it is NA", {
  expect_message(expect_arms(read_arms(counts, subset = n_c > 150), arms[3:8, ]), "row 5")
  expect_arms(read_arms(counts, subset = -1), arms[-(1:2), ])
  expect_arms(read_arms(counts, subset = c("2", "3")), arms[3:6, ])
  for (rows in list(c(1, 2, 50), c(1, 1, 2), c(0, 1, 1, 1, 0), c(1, -2), "a", factor(1:5))) {
    expect_error(read_arms(counts[-1], subset = rows), "must be a condition")
  }
})

test_that("an expression passed through a wrapper's dots sees its own variables", {
  least <- 0
  passing <- function(table, ...) read_arms(table, ...)
  above <- function(least) passing(counts, subset = n_t > least)
  expect_arms(above(150), arms[3:8, ])
})

test_that("arguments without names take the places that are free", {
  expect_identical(borrowing_of_strength(outcomes, level = 0.9, "ml")$settings$method, "ml")
  long <- transform(arms, treatment = ifelse(treatment == "treated", "A", "B"))
  expect_identical(attr(read_arms(long, columns = c(n = "n"), "B"), "reference"), "B")
})

test_that("a matrix or a list of columns is a table", {
  expect_arms(read_arms(as.list(counts)))
  expect_arms(read_arms(as.matrix(counts[-1]), subset = 1:4), arms[1:8, -1])
})

test_that("64-bit integers are read without their package", {
  # Such a vector holds each integer in the bits of a double, and NA in those of -0.
  wide <- function(x) structure(ifelse(is.na(x), -0, x * 2^-1074), class = "integer64")
  counts$events_c <- wide(counts$events_c)
  expect_arms(read_arms(counts))
  expect_identical(from_integer64(readBin(as.raw(c(254, rep(255, 7))), 0, endian = "little")), -2)
})

test_that("the names that numbers pick up are ignored", {
  range <- stats::quantile(0:1, 0:1)
  tip <- tipping_point(counts, model = "contrast", tau = range, control_risk = c(intrcpt = 0.1))
  expect_identical(tip$settings[c("tau", "control_risk")], list(tau = c(0, 1), control_risk = 0.1))
})

test_that("a fit, an .rds file and a CSV file take bare names too", {
  skip_if_not_installed("metafor")
  effects <- metafor::escalc(
    "OR",
    ai = died, n1i = treated, ci = lost, n2i = controls, data = trials
  )
  fit <- suppressWarnings(metafor::rma(yi, vi, data = effects))
  expect_arms(read_arms(fit, study = who, events_t = died))
  saveRDS(fit, rds <- tempfile(fileext = ".rds"))
  expect_arms(read_arms(rds, study = who))
  write.csv(trials[1:2, ], csv <- tempfile(fileext = ".csv"), row.names = FALSE)
  read_arms(csv, study = who, ai = died, n1i = treated, ci = lost, n2i = controls) |>
    expect_arms(arms[1:4, ])
  expect_false(reticulate::py_eval("'rpy2' in __import__('sys').modules"))
})

test_that("a table of arms remembers its control", {
  long <- transform(arms, treatment = ifelse(treatment == "treated", "A", "B"))
  expect_identical(attr(read_arms(read_arms(long, reference = "B")), "reference"), "B")
})

test_that("Python's errors are R conditions with the same message", {
  error <- expect_error(read_arms(transform(counts, events_t = 999)), class = "metatip_input_error")
  expect_match(conditionMessage(error), '^Study "10", arm "treated", has 999 events in 123')
  expect_error(tipping_point(counts, seed = 1.5), "whole number", class = "metatip_error")
  expect_error(tipping_point(counts, lnk = "probit"), "lnk.*link", class = "metatip_input_error")
  expect_error(borrowing_of_strength(outcomes, "ml", 0.5), "no name.*within_correlation")
  expect_error(load_result("tip.rds"), "readRDS", class = "metatip_input_error")
  expect_error(tipping_point(counts, data = counts), "once")
  expect_error(tipping_point(sum), "class function")
  expect_error(read_arms(counts, n_t = 1:2), "each of the 5 rows")
  expect_error(read_arms("absent.rds"), "no file absent.rds")
  expect_error(prior_normal(0, -1), "above 0", class = "metatip_input_error")
  expect_error(ask_python(list(), identity, protocol = as.raw(99)), "different versions")
  expect_error(use_pymetatip(tempdir()), "no Python at", class = "metatip_engine_error")
})

test_that("rates and means go by metafor's and meta's names", {
  rates <- read_arms(trials, x1i = died, t1i = treated / 2, event.c = lost, time.c = controls / 2)
  expect_identical(rates$time, arms$n / 2)
  long <- stats::setNames(arms, c("study", "treatment", "score", "size"))
  means <- read_arms(long, mi = score, sdi = sqrt(size), ni = size)
  expect_equal(as.list(means)[3:5], list(mean = arms$events, sd = sqrt(arms$n), n = arms$n))
})

test_that("covariates are bare names, strings or a formula", {
  table <- cbind(counts, when = trials$when)[1:4, ]
  terms <- function(tip) unique(tip$original$term)
  wanted <- terms(tipping_point(table, model = "contrast", covariates = "when"))
  expect_true("when" %in% wanted)
  expect_identical(terms(tipping_point(table, model = "contrast", covariates = c(when))), wanted)
  expect_identical(terms(tipping_point(table, model = "contrast", covariates = ~when)), wanted)
  expect_error(tipping_point(table, covariates = ~ log(when)), class = "metatip_input_error")
})
