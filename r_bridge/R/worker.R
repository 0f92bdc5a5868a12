# A Python in a process of its own, for when reticulate cannot embed it in this one.
# serve() in pymetatip/frontends/host.py is the other half.

ask_worker <- function(python, request, extract) {
  if (is.null(state$worker) || !state$worker$is_alive()) start_worker(python)
  # After an interrupt or an error the worker would still be busy with this request.
  answered <- FALSE
  on.exit(if (!answered) stop_worker())
  outgoing <- request
  repeat {
    writeBin(outgoing, state$mailbox)
    state$worker$write_input("\n")
    topic <- await_worker(state$worker)
    incoming <- readBin(state$mailbox, "raw", file.size(state$mailbox))
    unlink(state$mailbox)
    if (topic == "reply") break
    outgoing <- do.call(extract, as.list(unserialize(incoming)))
  }
  answered <- TRUE
  incoming
}

start_worker <- function(python) {
  state$mailbox <- tempfile("metatip-")
  state$worker <- processx::process$new(
    python, c("-P", "-m", "pymetatip.frontends.host", state$mailbox),
    stdin = "|", stdout = "|", stderr = "|", encoding = "UTF-8", cleanup_tree = TRUE,
    env = python_variables(), windows_hide_window = TRUE
  )
  at_exit(stop_worker)
}

# The line that announces the worker's next message. Its progress is shown meanwhile.
await_worker <- function(worker) {
  repeat {
    if (worker$poll_io(-1)[["error"]] == "ready") relay(worker$read_error())
    topic <- worker$read_output_lines(1)
    if (length(topic)) {
      return(topic)
    }
    if (!worker$is_incomplete_output()) not_started(worker$read_error())
  }
}

stop_worker <- function() {
  if (!is.null(state$worker)) {
    # The chance to remove its temporary files, and then the end of all that it started.
    state$worker$interrupt()
    state$worker$wait(2000)
    state$worker$kill_tree()
    state$worker <- NULL
  }
}

relay <- function(text, ...) {
  if (nzchar(text)) message(text, appendLF = FALSE)
}

python_variables <- function() replace(outside_r(), "PYTHONUTF8", "1")

# R's own library path would make Python load R's copies of shared libraries, and its home would
# mislead the environment's R.
outside_r <- function() {
  variables <- unclass(Sys.getenv())
  variables[!grepl("^(LD_LIBRARY_PATH|PYTHONHOME|R_.*)$", names(variables))]
}
