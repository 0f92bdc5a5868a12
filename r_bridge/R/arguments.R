# R's habits for arguments: data =, subset =, and columns as bare names or expressions.

# metafor's and meta's names for our columns.
column_synonyms <- c(
  ai = "events_t", bi = "nonevents_t", n1i = "n_t", ci = "events_c", di = "nonevents_c",
  n2i = "n_c", xi = "events", mi = "nonevents", ni = "n", slab = "study",
  event.e = "events_t", n.e = "n_t", event.c = "events_c", n.c = "n_c", studlab = "study",
  treat = "treatment", event = "events", TE = "yi", seTE = "sei"
)

is_column_argument <- function(names) {
  names %in% c(column_synonyms, names(column_synonyms), "vi", "outcome", "corr", "review") |
    grepl("^(y|se|var|corr|reports)_", names)
}

# The R function for the analysis that pymetatip calls `name`. `subset =` chooses rows, unless the
# analysis has its own use for that word.
analysis <- function(name, own_subset = FALSE) {
  force(name)
  unevaluated <- c("columns", "by", if (!own_subset) "subset")
  function(source, ..., data) {
    if (!missing(source) && !missing(data)) {
      abort("metatip_input_error", "Give the data once: as the first argument, or as data =.")
    }
    written <- as.list(substitute(list(...)))[-1]
    if (is.null(names(written))) names(written) <- character(length(written))
    about_columns <- is_column_argument(names(written)) | names(written) %in% unevaluated
    arguments <- lapply(which(!about_columns), function(i) ...elt(i))
    names(arguments) <- names(written)[!about_columns]
    source <- if (!missing(source)) source else if (!missing(data)) data
    call_python(name, c(with_columns(source, written[about_columns], parent.frame()), arguments))
  }
}

# The arguments source, columns and by, from the expressions `written` in `caller`.
with_columns <- function(source, written, caller) {
  if (!length(written)) {
    return(if (length(source)) list(source = source))
  }
  table <- if (is.list(source) && !is.data.frame(source)) source[["data"]] else source
  if (!is.data.frame(table)) table <- NULL
  meaning <- function(expression) name_or_values(expression, table, caller)
  columns <- c(meaning(written[["columns"]]), lapply(
    written[is_column_argument(names(written))], meaning
  ))
  known <- names(columns) %in% names(column_synonyms)
  names(columns)[known] <- column_synonyms[names(columns)[known]]
  computed <- names(Filter(function(x) !is.character(x) || length(x) != 1, columns))
  if (length(computed) || !is.null(written[["subset"]])) {
    rows <- eval(written[["subset"]], table, caller)
    # Under names of their own, as another argument may mean the table's column of the same name.
    fresh <- make.unique(c(names(source), computed))[length(names(source)) + seq_along(computed)]
    source <- edited_table(source, stats::setNames(columns[computed], fresh), rows)
    columns[computed] <- fresh
  }
  by <- unlist(meaning(written[["by"]]))
  Filter(length, list(source = source, columns = columns, by = by))
}

# A column's name, if the expression is one, and otherwise its value. So too within c() or list().
name_or_values <- function(expression, table, caller) {
  is_column <- function(x) {
    # A file's columns are not known here, so there any name that R does not know is one.
    is.name(x) && (as.character(x) %in% names(table) || is.null(table) && !is_defined(x, caller))
  }
  if (is_column(expression)) {
    return(as.character(expression))
  }
  joins <- is.call(expression) && deparse1(expression[[1]]) %in% c("c", "list")
  items <- if (joins) as.list(expression)[-1]
  if (any(vapply(items, is_column, NA)) || !is.null(names(items))) {
    return(do.call(c, lapply(items, function(item) list(name_or_values(item, table, caller)))))
  }
  eval(expression, table, caller)
}

is_defined <- function(name, caller) {
  value <- get0(as.character(name), caller)
  !is.null(value) && !is.function(value)
}

edited_table <- function(source, columns, rows) {
  if (!is.null(source) && !is.data.frame(source)) {
    abort(
      "metatip_input_error", "subset = and computed columns need a data frame. ",
      "With a fit or a file, give only the names of columns."
    )
  }
  count <- if (is.null(source)) length(columns[[1]]) else nrow(source)
  if (is.logical(rows)) columns$subset <- rows
  if (any(wrong <- lengths(columns) != count)) {
    abort(
      "metatip_input_error", names(columns)[wrong][[1]], " must have a value for each of the ",
      count, " rows, or be the name of a column."
    )
  }
  columns$subset <- NULL
  if (is.null(source)) source <- list2DF(nrow = count)
  for (name in names(columns)) source[[name]] <- columns[[name]]
  if (is.null(rows)) source else source[if (is.logical(rows)) which(rows) else rows, , drop = FALSE]
}
