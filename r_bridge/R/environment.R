# A Python environment of metatip's own, made from a wheel and found again in later sessions.

environments_folder <- function() tools::R_user_dir("metatip", "data")

# Names the environment in use. It is written last, so a failed installation changes nothing.
environment_record <- function() file.path(environments_folder(), "current")

# The Python that use_pymetatip() last installed a wheel into, if it is still there.
remembered_python <- function() {
  if (file.exists(environment_record())) {
    python_in(file.path(environments_folder(), readLines(environment_record(), 1)))
  }
}

remember_environment <- function(folder) {
  writeLines(basename(folder), environment_record())
  others <- setdiff(dir(environments_folder(), "^python-"), basename(folder))
  unlink(file.path(environments_folder(), others), recursive = TRUE)
}

# The folder of an environment that holds `wheel`. Each wheel has its own.
install_wheel <- function(wheel, python) {
  if (!utils::file_test("-f", wheel)) abort("metatip_engine_error", "There is no wheel at ", wheel)
  name <- paste0("python-", substr(tools::md5sum(wheel), 1, 8))
  folder <- file.path(environments_folder(), name)
  installed <- remembered_python()
  if (is.null(installed) || !identical(installed, python_in(folder)) || !starts(installed)) {
    starter <- starter_python(python)
    message("Installing pymetatip into ", folder, " (once; about a minute)")
    unlink(folder, recursive = TRUE)
    dir.create(dirname(folder), showWarnings = FALSE, recursive = TRUE)
    withCallingHandlers(fill_environment(folder, starter, wheel), error = function(error) {
      unlink(folder, recursive = TRUE)
      abort("metatip_engine_error", "Cannot install ", wheel, ".\n", conditionMessage(error))
    })
  }
  folder
}

fill_environment <- function(folder, starter, wheel) {
  reticulate::virtualenv_create(folder, python = starter, packages = FALSE, module = "venv")
  # Not virtualenv_install(), whose quoting of a path with spaces differs between its versions.
  pip <- c("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--prefer-binary")
  done <- run_python(python_in(folder), c(pip, normalizePath(wheel)))
  if (done$status != 0) stop(done$stderr, call. = FALSE)
}

# A Python from which to make an environment: the user's choice, or the first that is new enough.
starter_python <- function(chosen) {
  # Older versions of reticulate do not search.
  search <- get0("virtualenv_starter", asNamespace("reticulate"), ifnotfound = function(...) NULL)
  candidates <- if (is.null(chosen)) {
    # 3.14 comes first, as orjson has no wheel for a later Python and would need Rust.
    c(search("3.14"), Sys.which("python3.14"), search(">=3.14"), Sys.which(c("python3", "python")))
  } else {
    path.expand(chosen)
  }
  python <- Find(starts, unname(candidates))
  if (is.null(python)) {
    abort(
      "metatip_engine_error", "pymetatip needs Python 3.14 or later, and ",
      if (is.null(chosen)) "none was found" else paste(chosen, "is not one"), ". Install it from ",
      "https://www.python.org/downloads/ or with reticulate::install_python(), and call ",
      "use_pymetatip() again, with python = its path if it is not found."
    )
  }
  python
}

# Whether `python` runs, and is new enough.
starts <- function(python) {
  trial <- c("-c", "import sys; sys.exit(sys.version_info < (3, 14))")
  tryCatch(run_python(python, trial)$status == 0, error = function(error) FALSE)
}

run_python <- function(python, arguments) {
  processx::run(
    python, arguments,
    env = python_variables(), encoding = "UTF-8", error_on_status = FALSE,
    windows_hide_window = TRUE, cleanup_tree = TRUE
  )
}
