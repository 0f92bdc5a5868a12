# The public functions. Each only names its Python twin, which holds the defaults and the checks.

tipping_point <- analysis("tipping_point")
borrowing_of_strength <- analysis("borrowing_of_strength")
read_arms <- analysis("read_arms")

example_data <- function(name) call_python("example", list(name = name))
load_result <- function(path) call_python("load", list(source = path))

prior_normal <- function(mean, sd) call_python("Normal", list(mean = mean, sd = sd))
prior_half_normal <- function(scale) call_python("HalfNormal", list(scale = scale))
prior_uniform <- function(lower, upper) call_python("Uniform", list(lower = lower, upper = upper))
prior_beta <- function(a, b) call_python("Beta", list(a = a, b = b))

paragraphs <- function(x) call_python("paragraphs", list(), x)
citations <- function(x) call_python("citations", list(), x)

report <- function(x, path) {
  call_python("report", list(path = path), x)
  invisible(x)
}

save_result <- function(x, path) {
  call_python("to_json", list(path = path), x)
  invisible(x)
}
