# Finds Python, and carries one request to it and its reply back.

state <- new.env(parent = emptyenv())

use_pymetatip <- function(path, separate = FALSE, python = NULL) {
  path <- path.expand(path)
  own <- if (endsWith(path, ".whl")) install_wheel(path, python)
  python <- find_python(if (is.null(own)) path else own)
  choose <- function(choice) {
    stop_worker()
    state$choice <- choice
    state$host <- NULL
  }
  previous <- state$choice
  choose(list(python = python, separate = isTRUE(separate) || !is.null(own)))
  # A trial call, so that a wrong choice fails here and is forgotten.
  withCallingHandlers(example_data("mers"), error = function(error) choose(previous))
  if (!is.null(own)) remember_environment(own)
  invisible(python)
}

find_python <- function(path) {
  if (file.exists(file.path(path, "run")) && dir.exists(file.path(path, "pymetatip"))) {
    ask <- c("python", "-c", "import sys; print(sys.executable)")
    found <- processx::run(
      normalizePath(file.path(path, "run")), ask,
      env = outside_r(), stderr_callback = relay
    )
    return(trimws(found$stdout))
  }
  python <- python_in(path)
  if (is.null(python)) {
    abort(
      "metatip_engine_error", "There is no Python at ", path, ". Give use_pymetatip() a wheel, the ",
      "folder of a pymetatip checkout, a conda or virtual environment, or a Python program."
    )
  }
  python
}

# The Python of an environment, or `path` itself if that is a file. NULL if there is none.
python_in <- function(path) {
  candidates <- c(file.path(path, c("bin/python", "python.exe", "Scripts/python.exe")), path)
  python <- candidates[utils::file_test("-f", candidates)][1]
  # Resolving the last link would lead out of a virtual environment.
  if (!is.na(python)) file.path(normalizePath(dirname(python), winslash = "/"), basename(python))
}

# `extract(argument, extractor, value)` answers Python's questions about the R objects in the request.
exchange <- function(request, extract) {
  if (is.null(state$host)) {
    named <- c(state$choice$python, Sys.getenv("RETICULATE_PYTHON"))[[1]]
    # Our own environment is never embedded, which leaves reticulate to the user's other work.
    own <- if (!nzchar(named)) remembered_python()
    python <- c(own, named)[[1]]
    separate <- !is.null(own) || isTRUE(state$choice$separate) ||
      (file.exists(python) && !can_embed(python))
    state$host <- if (separate) function(...) ask_worker(python, ...) else embed(python)$answer
  }
  state$host(request, extract)
}

# An R process holds one Python. And a conda Python cannot load its libraries into an R from
# elsewhere, such as Debian's, which has loaded an older C++ runtime before any package runs.
can_embed <- function(python) {
  prefix <- normalizePath(dirname(dirname(python)), winslash = "/")
  if (dir.exists(file.path(prefix, "conda-meta")) && !startsWith(normalizePath(R.home()), prefix)) {
    return(FALSE)
  }
  !reticulate::py_available() ||
    normalizePath(dirname(reticulate::py_exe())) == normalizePath(dirname(python))
}

embed <- function(python) {
  if (!is.null(state$choice)) {
    before <- Sys.getenv("RETICULATE_PYTHON")
    Sys.setenv(RETICULATE_PYTHON = python)
    on.exit(if (nzchar(before)) Sys.setenv(RETICULATE_PYTHON = before))
  }
  host <- tryCatch(reticulate::import("pymetatip.frontends.host"), error = function(error) {
    not_started(conditionMessage(error))
  })
  at_exit(host$close)
  host
}

# R ends without telling Python, whose worker pools would leave files behind and complain of them.
# The last thing asked for is done first.
at_exit <- function(action) reg.finalizer(state, function(state) action(), onexit = TRUE)

not_started <- function(reason) {
  abort(
    "metatip_engine_error", "The Python package pymetatip did not start. Call use_pymetatip() ",
    "with its wheel, its checkout, or the environment that holds it.\n", reason
  )
}

abort <- function(class, ...) {
  stop(errorCondition(paste0(...), class = c(class, "metatip_error")))
}
