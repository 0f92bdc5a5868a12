# The public functions. Each only names its Python twin, which holds the defaults and the checks.

tipping_point <- analysis("tipping_point")
borrowing_of_strength <- analysis("borrowing_of_strength")
within_study_tipping <- analysis("within_study_tipping")
predict_borrowing <- analysis("predict_borrowing", own_subset = TRUE)
train_borrowing_model <- analysis("train_borrowing_model")
run_review <- analysis("run_review")
read_arms <- analysis("read_arms")

assumption_tipping <- function(make, ...) call_python("assumption_tipping", list(make = make, ...))

example_data <- function(name) call_python("example", list(name = name))
load_result <- function(path) call_python("load", list(source = not_rds(path)))

prior_normal <- function(mean, sd) call_python("Normal", list(mean = mean, sd = sd))
prior_half_normal <- function(scale) call_python("HalfNormal", list(scale = scale))
prior_uniform <- function(lower, upper) call_python("Uniform", list(lower = lower, upper = upper))
prior_log_normal <- function(mean, sd) call_python("LogNormal", list(mean = mean, sd = sd))
prior_log_t <- function(df, location, scale) {
  call_python("LogT", list(df = df, location = location, scale = scale))
}
prior_student_t <- function(df, location, scale) {
  call_python("StudentT", list(df = df, location = location, scale = scale))
}
prior_fisher_normal <- function(mean, sd) call_python("FisherNormal", list(mean = mean, sd = sd))
prior_beta <- function(a, b) call_python("Beta", list(a = a, b = b))

sensitivity <- function(x, ...) call_python("sensitivity", list(...), x)
paragraphs <- function(x, ...) call_python("paragraphs", list(...), x)
citations <- function(x) call_python("citations", list(), x)

report <- file_writer("report")
save_result <- file_writer("to_json")
save_table <- file_writer("save_table")
save_model <- file_writer("save_model")
