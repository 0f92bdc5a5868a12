skip_without_python <- function() {
  skip_if(!nzchar(Sys.getenv("RETICULATE_PYTHON")), "RETICULATE_PYTHON does not name a Python")
}

trials <- data.frame(
  who = factor(c("10", "2", "K\u00f6\u015f\u00fc\u015f", "\u738b 2020", "NA")),
  died = c(4L, 6L, 3L, 12L, 7L), treated = c(123, 306, 231, 198, 57),
  lost = c(11L, 29L, 11L, 24L, NA), controls = c(139, 303, 220, 187, NA),
  when = c(1990, 1995, 2000, 2005, 2010)
)

arms <- data.frame(
  study = rep(as.character(trials$who), each = 2), treatment = c("treated", "control"),
  events = c(rbind(trials$died, trials$lost)),
  n = as.integer(rbind(trials$treated, trials$controls))
)[1:9, ]

counts <- stats::setNames(trials[1:5], c("study", "events_t", "n_t", "events_c", "n_c"))

outcomes <- data.frame(
  y_a = c(0.5, 0.2, 0.4, 0.3, NA, NA), se_a = c(0.1, 0.1, 0.2, 0.1, NA, NA),
  y_b = c(0.3, 0.1, 0.6, 0.3, 0.5, 0), se_b = 0.1, corr = 0.7
)

expect_arms <- function(found, wanted = arms) {
  expect_identical(as.list(found)[names(wanted)], as.list(wanted))
}
