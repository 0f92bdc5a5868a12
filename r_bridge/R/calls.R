# Calls a function of pymetatip, or a method of a result. pymetatip/frontends/host.py is the other half.

call_python <- function(name, arguments, owner = NULL) {
  if (isTRUE(state$calling_back)) {
    abort("metatip_input_error", "Have the function return a fit or a table, not call metatip.")
  }
  unnamed <- if (is.null(names(arguments))) seq_along(arguments) else which(names(arguments) == "")
  names(arguments)[unnamed] <- unnamed # Python gives these their names
  if (!is.null(owner) && !is_result(owner)) {
    abort("metatip_input_error", name, "() takes the result of an analysis.")
  }
  arguments <- with_members(arguments)
  results <- vapply(arguments, is_result, NA)
  functions <- vapply(arguments, is.function, NA) & names(arguments) == "make"
  objects <- vapply(arguments, needs_extractor, NA) & !results & !functions
  request <- list(
    name = one(name),
    folder = one(getwd()),
    owner = saved_form(owner),
    values = lapply(arguments[!objects & !results & !functions], as_value),
    objects = lapply(arguments[objects], extracted_ahead),
    results = lapply(arguments[results], saved_form),
    functions = lapply(arguments[functions], function(f) NULL)
  )
  extract <- function(argument, extractor, value) {
    x <- arguments[[argument]]
    if (is.null(value)) run_extractor(extractor, x) else call_back(x, value, extractor)
  }
  reply <- ask_python(request, extract)
  if (!is.null(reply[["error"]])) abort(reply[["condition"]], reply[["error"]])
  value <- reply[["value"]]
  if (!is.null(value)) attributes(value) <- c(attributes(value), reply[["attributes"]])
  value
}

# A list of fits, tables or paths goes as an argument for each, and its names as `source`.
with_members <- function(arguments) {
  members <- arguments[["source"]]
  if (!is.list(members) || is.object(members) || !length(members)) {
    return(arguments)
  }
  labels <- if (is.null(names(members))) character(length(members)) else names(members)
  arguments[["source"]] <- as.list(labels)
  c(arguments, stats::setNames(members, paste0("source ", seq_along(members))))
}

# The packed answer of an extractor for what the user's function makes of `value`, or for its error.
call_back <- function(make, value, extractor) {
  state$calling_back <- TRUE
  on.exit(state$calling_back <- FALSE)
  made <- tryCatch(make(value), error = identity)
  if (inherits(made, "error")) {
    return(pack(list(refusal = one(conditionMessage(made)))))
  }
  run_extractor(extractor, made)
}

ask_python <- function(request, extract, protocol = as.raw(3)) {
  reply <- exchange(pack(request[lengths(request) > 0], before = protocol), extract)
  if (length(reply) == 1) {
    abort(
      "metatip_engine_error", "The packages metatip and pymetatip are of different versions. ",
      "Install both from the same release."
    )
  }
  unserialize(reply)
}

# The R function for a result's method that writes a file. It returns the result, for a pipe.
file_writer <- function(method) {
  force(method)
  function(x, path, ...) {
    call_python(method, list(path = not_rds(path), ...), x)
    invisible(x)
  }
}

not_rds <- function(path) {
  if (is_rds(path)) {
    abort("metatip_input_error", "For an .rds file of a result, use saveRDS() and readRDS().")
  }
  path
}

is_rds <- function(x) is.character(x) && length(x) == 1 && grepl("[.]rds$", x, ignore.case = TRUE)

is_result <- function(x) inherits(x, "metatip_result")

saved_form <- function(result) {
  if (!is.null(result)) {
    list(json = one(attr(result, "json", exact = TRUE)), tables = Filter(is.data.frame, result))
  }
}

# Every extractor finds the same in a data frame, so Python need not come back to ask.
extracted_ahead <- function(x) {
  if (is.data.frame(x)) extractor_answer("extract_studies", x)
}

# Tables, fits and .rds files go through an extractor, which Python chooses.
needs_extractor <- function(x) {
  is_rds(x) || (is.list(x) && is.object(x)) || !(is.null(x) || is.atomic(x) || is.list(x))
}

# R has no scalars or dictionaries: one value stands for the first, and names for the second.
as_value <- function(x) {
  if (is.null(x) || is.matrix(x)) {
    x
  } else if (is.atomic(x) && length(x) == 1 && is.null(names(x))) {
    one(x)
  } else {
    lapply(x, as_value)
  }
}
