# R's habits for arguments: data =, subset =, and columns as bare names or expressions.

# metafor's and meta's names for our columns.
column_synonyms <- c(
  ai = "events_t", bi = "nonevents_t", n1i = "n_t", ci = "events_c", di = "nonevents_c",
  n2i = "n_c", xi = "events", mi = "nonevents", ni = "n", slab = "study",
  event.e = "events_t", n.e = "n_t", event.c = "events_c", n.c = "n_c", studlab = "study",
  treat = "treatment", event = "events", TE = "yi", seTE = "sei",
  x1i = "events_t", t1i = "time_t", x2i = "events_c", t2i = "time_c", ti = "time",
  time.e = "time_t", time.c = "time_c",
  m1i = "mean_t", sd1i = "sd_t", m2i = "mean_c", sd2i = "sd_c", sdi = "sd",
  mean.e = "mean_t", sd.e = "sd_t", mean.c = "mean_c", sd.c = "sd_c"
)

# sd = is an option of the model, so that column goes by metafor's name.
is_column_argument <- function(names) {
  ours <- c(setdiff(column_synonyms, "sd"), "mean", "vi", "outcome", "corr", "review")
  names %in% c(ours, names(column_synonyms)) | grepl("^(y|se|var|corr|reports)_", names)
}

# The R function for the analysis that pymetatip calls `name`. `subset =` chooses rows, unless the
# analysis has its own use for that word.
analysis <- function(name, own_subset = FALSE) {
  force(name)
  unevaluated <- c("columns", "by", "covariates", if (!own_subset) "subset")
  function(source, ..., data) {
    if (!missing(source) && !missing(data)) {
      abort("metatip_input_error", "Give the data once: as the first argument, or as data =.")
    }
    labels <- names(substitute(list(...)))[-1]
    if (is.null(labels)) labels <- character(...length())
    about_columns <- is_column_argument(labels) | labels %in% unevaluated
    arguments <- lapply(which(!about_columns), function(i) ...elt(i))
    names(arguments) <- labels[!about_columns]
    source <- as_source(if (!missing(source)) source else if (!missing(data)) data)
    table_arguments <- if (any(about_columns)) {
      # Each with the place where it was written, which a wrapper's ... may have hidden.
      with_columns(source, rlang::enquos0(...)[about_columns])
    } else {
      list(source = source)
    }
    call_python(name, c(table_arguments[!vapply(table_arguments, is.null, NA)], arguments))
  }
}

# A matrix with column names, or a plain list of columns, is a table as it is for metafor.
as_source <- function(x) {
  if (is.matrix(x) && !is.null(colnames(x))) {
    return(as.data.frame.matrix(x))
  }
  is_columns <- is.list(x) && !is.object(x) && !is.null(names(x)) &&
    length(unique(lengths(x))) == 1 && all(vapply(x, is.atomic, NA))
  if (is_columns) list2DF(x) else x
}

# The arguments source, columns, by and covariates, from the quosures `written`.
with_columns <- function(source, written) {
  table <- if (is.list(source) && !is.data.frame(source)) source[["data"]] else source
  if (!is.data.frame(table)) table <- NULL
  meaning <- function(quosure, read = name_or_values) {
    if (!is.null(quosure)) read(rlang::quo_get_expr(quosure), table, rlang::quo_get_env(quosure))
  }
  columns <- c(meaning(written[["columns"]]), lapply(
    written[is_column_argument(names(written))], meaning
  ))
  # For metafor, mi is an arm's mean when it comes with sdi, and otherwise its non-events.
  if ("sdi" %in% names(columns)) names(columns)[names(columns) == "mi"] <- "mean"
  known <- names(columns) %in% names(column_synonyms)
  names(columns)[known] <- column_synonyms[names(columns)[known]]
  computed <- names(Filter(function(x) !is.character(x) || length(x) != 1, columns))
  rows <- meaning(written[["subset"]], eval)
  if (length(computed) || !is.null(rows)) {
    # Under names of their own, as another argument may mean the table's column of the same name.
    fresh <- make.unique(c(names(source), computed))[length(names(source)) + seq_along(computed)]
    source <- edited_table(source, stats::setNames(columns[computed], fresh), rows)
    columns[computed] <- fresh
  }
  by <- unlist(meaning(written[["by"]]))
  covariates <- covariate_names(meaning(written[["covariates"]]))
  named <- list(columns = columns, by = by, covariates = covariates)
  c(list(source = source), Filter(length, named))
}

# Names of columns, which may come as a formula such as ~ dose + setting.
covariate_names <- function(given) {
  if (!inherits(given, "formula")) {
    return(as.list(unname(unlist(given))))
  }
  if (length(given) != 2 || !all(all.names(given) %in% c("~", "+", all.vars(given)))) {
    abort(
      "metatip_input_error", "covariates = takes columns as they are, as in ~ dose + setting. ",
      "Add a transformed one to the data first."
    )
  }
  as.list(all.vars(given))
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
  if (is.null(rows)) source else source[chosen_rows(rows, source), , drop = FALSE]
}

# R's own indexing would make a blank row of one that is not there, and count a repeat twice.
chosen_rows <- function(subset, table) {
  if (is.logical(subset)) {
    if (anyNA(subset)) message("Left out, as subset = is NA: row ", toString(which(is.na(subset))))
    return(which(subset))
  }
  rows <- if (is.character(subset)) match(subset, rownames(table)) else subset
  if (!is.numeric(rows) || !all(abs(rows) %in% seq_len(nrow(table))) || anyDuplicated(rows) ||
    length(unique(sign(rows))) > 1) {
    abort(
      "metatip_input_error", "subset = must be a condition, or different rows among the ",
      nrow(table), " by number or name. For a column of 0s and 1s, write subset = column == 1."
    )
  }
  rows
}
