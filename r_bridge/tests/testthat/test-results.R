skip_without_python()

tip <- example_data("mers") |>
  tipping_point(priors = "paper", sd = "equal", seed = 4, rho = c(0, 0.99), thresholds = 0.2)

test_that("a result is plain data, and gives the published tipping point", {
  expect_s3_class(tip, c("metatip_tipping", "metatip_result"), exact = TRUE)
  expect_identical(class(tip$curve), "data.frame")
  expect_type(tip$curve$flipped, "logical")
  expect_identical(unserialize(serialize(tip, NULL)), tip)
  expect_identical(tip$settings$seed, 4L)
  expect_lt(abs(subset(tip$ranges, criterion == "interval")$start[[1]] - 0.93), 0.02)
})

test_that("it prints, summarises and tidies", {
  expect_output(print(tip), "Verdict: fragile")
  expect_output(print(summary(tip)), "original:.*ranges:.*Verdict: fragile")
  expect_identical(as.data.frame(tip), tip$original)
  expect_identical(as.data.frame(tip, table = "curve"), tip$curve)
  expect_identical(tidy(tip)$conf.high, tip$original$upper)
})

test_that("it prints more digits, knits as tables, and is one row at a glance", {
  odds <- tip$original$median[[1]]
  expect_output(print(tip, digits = 5), sprintf("%.5f", odds), fixed = TRUE)
  knitted <- knitr::knit(text = "```{r}\ntip\n```", quiet = TRUE, envir = environment())
  expect_match(knitted, paste0("\n| Odds ratio | ", sprintf("%.3f", odds)), fixed = TRUE)
  expect_no_match(knitted, "## ", fixed = TRUE)
  row <- glance(tip)
  expect_identical(c(row$verdict, row$measure), c(tip$verdict, "OR"))
  expect_equal(c(row$estimate, row$probability, row$nobs), c(odds, tip$probability, 8))
  expect_identical(row$tipping_start, tip$ranges$start[[1]])
})

test_that("autoplot gives a ggplot of the result's own numbers", {
  plot <- ggplot2::autoplot(tip, measure = "RR") + ggplot2::theme_bw()
  expect_identical(plot$data$estimate, subset(tip$curve, measure == "RR")$median)
  expect_silent(ggplot2::ggplot_build(plot))
  forest <- ggplot2::autoplot(tip, "forest")$data
  expect_identical(forest$estimate[forest$group == "Pooled"], tip$original$median[[1]])
})

test_that("plot draws on the current device, or into a file", {
  grDevices::png(file <- tempfile(fileext = ".png"))
  margins <- graphics::par("mar")
  plot(tip, "change")
  expect_identical(graphics::par("mar"), margins)
  grDevices::dev.off()
  expect_gt(mean(png::readPNG(file) < 0.9), 0.01)
  plot(tip, "change", path = file <- tempfile(fileext = ".svg"))
  expect_match(readLines(file), "<svg", all = FALSE)
  expect_error(plot(tip, "pie"), "curves", class = "metatip_input_error")
})

test_that("it is saved, loaded and reported", {
  bos <- borrowing_of_strength(outcomes)
  bos |> save_result(json <- tempfile()) |> report(html <- tempfile(fileext = ".html"))
  expect_identical(load_result(json)$summary, bos$summary)
  expect_match(readLines(html, warn = FALSE), "Borrowing of strength", all = FALSE)
  expect_named(paragraphs(bos), c("methods", "results"))
  expect_match(citations(bos), "Jackson", all = FALSE)
  expect_error(sensitivity(bos), "does not apply")
})

test_that("priors and named vectors arrive as they were meant", {
  chosen <- tipping_point(
    counts,
    sd = "equal", priors = list(sd = prior_half_normal(1), rho = prior_beta(2, 2)),
    null = c(RR = 0.8)
  )
  expect_identical(chosen$settings$priors$sd, "HalfNormal(1)")
  expect_identical(chosen$settings$null$RR, 0.8)
})

test_that("a trained model goes back in as an argument", {
  set.seed(1)
  corpus <- expand.grid(outcome = c("any", "severe"), study = 1:12, review = 1:25)
  corpus$n_t <- corpus$n_c <- rep(sample(50:200, 300, replace = TRUE), each = 2)
  draw <- function() {
    any <- stats::rbinom(300, corpus$n_t[c(TRUE, FALSE)], 0.4)
    c(rbind(any, stats::rbinom(300, any, rep(stats::runif(25, 0.3, 0.8), each = 12))))
  }
  corpus <- transform(corpus, events_t = draw(), events_c = draw())[-sample(600, 90), ]
  trained <- train_borrowing_model(corpus, relation = "subset", inclusion = "none", bootstrap = 20)
  predict_with <- function(model) {
    predict_borrowing(studies = c(9, 12), both = 8, within_correlation = 0.6, model = model)$summary
  }
  save_model(trained, file <- tempfile(fileext = ".json"))
  expect_identical(predict_with(trained), predict_with(file))
})

test_that("a method that gives another result is wrapped too", {
  checked <- sensitivity(tip, "double_zero")
  expect_s3_class(checked, "metatip_result")
  expect_gt(nrow(checked$summary), 0)
})

test_that("the other analyses run", {
  expect_true("within_correlation" %in% names(within_study_tipping(outcomes)$curve))
  predicted <- predict_borrowing(studies = c(a = 8, b = 14), both = 7, within_correlation = 0.6)
  expect_identical(predicted$summary$outcome, c("a", "b"))
  two <- rbind(cbind(counts, topic = "x"), cbind(counts[1, ], topic = "y"))
  review <- run_review(two, by = topic, model = "contrast", cores = 1, progress = FALSE)
  expect_identical(nzchar(review$summary$error), c(FALSE, TRUE))
})
