# The studies in a data frame, a metafor fit or a meta object.
# pymetatip/sources/r_fits/studies.py says what each field means.

extract_studies <- function(x) {
  if (inherits(x, "rma")) {
    metafor_studies(x)
  } else if (inherits(x, "meta")) {
    meta_studies(x)
  } else if (inherits(x, "netmeta")) {
    netmeta_studies(unclass(x))
  } else if (inherits(x, "cdir")) {
    frame_studies(.subset2(x, "data"))
  } else if (is.data.frame(x)) {
    frame_studies(x)
  } else {
    refuse_class(x, "a data frame, or a fit made by metafor, meta or netmeta")
  }
}

frame_studies <- function(x) {
  found <- list(data = x, row_names = row_names(x))
  effects <- escalc_fields(x)
  long <- inherits(x, "longarm") || identical(names(x)[1:2], c("studlab", "treat"))
  if (!long && is_pairwise(x)) {
    own <- is.null(effects)
    return(c(found, pairwise_fields(x, own), if (own) pairwise_effects(x) else effects))
  }
  c(found, effects, list(reference = one(attr(x, "reference", exact = TRUE))))
}

# The pairwise() object that the fit was given, if it kept one and pooled its effects.
netmeta_studies <- function(fit) {
  kind <- if (isFALSE(fit[["random"]])) "common" else "random"
  limits <- fit[paste0(c("lower.", "upper."), kind)]
  names <- rownames(limits[[1]])
  league <- data.frame(
    treatment = names[row(limits[[1]])], comparator = names[col(limits[[1]])],
    lower = c(limits[[1]]), upper = c(limits[[2]])
  )
  # netmeta says "desirable" unasked.
  small <- fit[["small.values"]]
  told <- "small.values" %in% names(fit[["call"]]) || identical(small, "undesirable")
  found <- list(network = list(
    league = league, level = one(fit[["level.ma"]]), small_values = if (told) one(small)
  ))
  data <- fit[["data"]]
  if (!inherits(data, "pairwise")) {
    return(found)
  }
  rows <- seq_along(.subset2(data, 1))
  if (!is.null(.subset2(data, ".subset"))) rows <- rows[.subset2(data, ".subset")]
  pooled <- abs(.subset2(data, ".TE")) - abs(pairwise_column(data, 1))
  if (!length(pooled) || any(abs(pooled[rows]) > 1e-8, na.rm = TRUE)) {
    return(found)
  }
  pairs <- rows_of(unclass(data)[!grepl("^[.]", names(data))], rows)
  for (name in c("class", "sm", "method", "varnames")) attr(pairs, name) <- attr(data, name, TRUE)
  attr(pairs, "reference.group") <- fit[["reference.group"]]
  c(found, frame_studies(pairs))
}

escalc_fields <- function(x) {
  yi <- .subset2(x, c(attr(x, "yi.names", exact = TRUE), "yi")[[1]])
  vi <- .subset2(x, c(attr(x, "vi.names", exact = TRUE), "vi")[[1]])
  measure <- attr(yi, "measure", exact = TRUE)
  if (!is.numeric(yi) || !is.numeric(vi) || (is.null(measure) && !inherits(x, "escalc"))) {
    return(NULL)
  }
  # Tools other than metafor's own `[` filter the rows and leave these attributes whole.
  per_row <- function(name) {
    values <- attr(yi, name, exact = TRUE)
    if (length(values) == length(yi)) values
  }
  list(
    yi = yi, vi = vi, measure = one(c(measure, "GEN")[[1]]),
    escalc_labels = per_row("slab"), sizes = per_row("ni")
  )
}

is_pairwise <- function(x) {
  has <- function(...) all(c(...) %in% names(x))
  has("studlab", "treat1", "treat2") &&
    (inherits(x, "pairwise") || has("event1", "event2") || has("mean1", "mean2"))
}

pairwise_column <- function(x, which) {
  .subset2(x, c(attr(x, "varnames", exact = TRUE), "TE", "seTE")[[which]])
}

pairwise_fields <- function(x, own_effects, rows = TRUE) {
  list(
    pairwise = one(TRUE), pairwise_yi = if (own_effects) pairwise_column(x, 1)[rows],
    reference = one(attr(x, "reference.group", exact = TRUE))
  )
}

pairwise_effects <- function(x) {
  if (is.numeric(pairwise_column(x, 1)) && is.numeric(pairwise_column(x, 2))) {
    list(
      yi = pairwise_column(x, 1), vi = pairwise_column(x, 2)^2,
      measure = one(meta_measure(attr(x, "sm", exact = TRUE), attr(x, "method", exact = TRUE)))
    )
  }
}

refuse_filled <- function() {
  refuse("trimfill() has added made-up studies to this fit. Give the fit that it was called on.")
}

metafor_studies <- function(x) {
  fit <- unclass(x)
  if (any(fit[["fill"]])) refuse_filled()
  if (is.null(fit[["yi.f"]])) {
    refuse("This fit was stripped of its studies by outlist=. Refit it without that argument.")
  }
  data <- fit[["data"]]
  if (!is.data.frame(data) || !isTRUE(nrow(data) == fit[["k.all"]])) data <- NULL
  variables <- intersect(all.vars(fit[["formula.mods"]]), names(data))
  model <- list(
    fit = metafor_fit(x), subgroup = NULL, subgroup_fits = NULL,
    variables = if (length(variables)) rows_of(unclass(data)[variables], fit[["ids"]]),
    scale_terms = setdiff(colnames(fit[["Z.f"]]), "intrcpt")
  )
  if (inherits(fit[[".meta"]][["x"]], "meta")) {
    return(replace(meta_studies(fit[[".meta"]][["x"]]), names(model), model))
  }
  inherits_labels <- !isTRUE(fit[["slab.null"]]) && is.null(fit[["call"]][["slab"]])
  escalc_labels <- if (inherits_labels && !is.null(data)) escalc_fields(data)[["escalc_labels"]]
  c(model, metafor_arms(fit), list(
    data = if (!is.null(data)) rows_of(data, fit[["ids"]]),
    rows = fit[["ids"]], row_names = row_names(data)[fit[["ids"]]],
    labels = if (!isTRUE(fit[["slab.null"]])) fit[["slab"]],
    escalc_labels = escalc_labels, escalc_table = if (!is.null(escalc_labels)) data,
    yi = fit[["yi.f"]], vi = fit[["vi.f"]], measure = one(fit[["measure"]]),
    sizes = fit[["ni.f"]], corrections = lapply(fit[["add"]], function(add) rbind(add, add)),
    named_in_call = lapply(Filter(is.name, as.list(fit[["call"]])[-1]), function(name) {
      one(as.character(name))
    }),
    grouping = lapply(c(fit[["g.names"]], use.names = FALSE), one),
    dependent = one(metafor_dependent(fit))
  ))
}

metafor_arms <- function(fit) {
  cell <- function(name) fit[["outdat.f"]][[name]]
  given <- function(name) length(cell(name)) == length(fit[["ids"]]) && !all(is.na(cell(name)))
  if (given("ai")) {
    arm_fields("binary", cell("ai"), cell("ai") + cell("bi"), cell("ci"), cell("ci") + cell("di"))
  } else if (given("x1i")) {
    arm_fields("rate", cell("x1i"), cell("t1i"), cell("x2i"), cell("t2i"))
  }
}

arm_fields <- function(kind, ..., rows = TRUE) {
  list(kind = one(kind), arms = rbind(...)[, rows, drop = FALSE])
}

# Whether the fit lets rows share a random effect, a cluster or sampling error.
metafor_dependent <- function(fit) {
  groups <- lapply(fit[["mf.r"]], function(term) term[[length(term)]])
  shared <- vapply(c(groups, fit[["mf.s"]]), anyDuplicated, 0L) > 0
  any(shared, fit[["tcl"]] > 1, !is_diagonal(matrix_entries(fit[["V"]])), fit[["withR"]])
}

meta_words <- c(treated = "label.e", control = "label.c", outcome = "outclab")

meta_studies <- function(x) {
  fit <- unclass(x)
  if (any(fit[["trimfill"]])) refuse_filled()
  if (inherits(x, c("metacum", "metainf", "metabind"))) {
    refuse_class(x, "the meta-analysis that it was made from")
  }
  labels <- as.character(fit[["studlab"]])
  kept <- !seq_along(labels) %in% which(as.logical(fit[["exclude"]]))
  data <- fit[["data"]]
  users_columns <- unclass(data)[!grepl("^[.]", names(data))] # meta's own begin with a dot
  rows <- meta_rows(fit)
  is_rate_efficacy <- inherits(x, "metainc") && identical(fit[["sm"]], "VE")
  found <- c(meta_arms(x, kept), meta_fits(x, kept), list(
    data = if (length(users_columns)) rows_of(users_columns, rows[kept]),
    rows = rows[kept],
    labels = if (!identical(labels, as.character(rows))) labels[kept],
    excluded = labels[!kept],
    yi = fit[["TE"]][kept], vi = fit[["seTE"]][kept]^2,
    measure = one(if (is_rate_efficacy) "IRR" else meta_measure(fit[["sm"]], fit[["method"]])),
    corrections = Filter(is.numeric, list(
      meta_correction(fit, "incr.e", "incr.c", kept), meta_correction(fit, "incr", "incr", kept)
    )),
    null = one(meta_null(fit)),
    words = lapply(meta_words, function(name) one(as.character(fit[[name]]))),
    dependent = one(anyDuplicated(fit[["cluster"]][kept]) > 0)
  ))
  if (isTRUE(fit[["pairwise"]]) && all(c("studlab", "treat1", "treat2") %in% names(data))) {
    return(c(found, pairwise_fields(data, inherits(x, "metagen"), rows[kept])))
  }
  if (isTRUE(fit[["pairwise"]]) && (by_comparison(fit) || anyDuplicated(labels))) {
    refuse("This fit pools several comparisons of treatments. Give the pairwise object itself.")
  }
  found
}

meta_arms <- function(x, kept) {
  of <- function(kind, ...) {
    fields <- unclass(x)[c(paste0(c(...), ".e"), paste0(c(...), ".c"))]
    do.call(arm_fields, c(list(kind), unname(fields), list(rows = kept)))
  }
  if (inherits(x, "metabin")) {
    of("binary", "event", "n")
  } else if (inherits(x, "metainc")) {
    of("rate", "event", "time")
  } else if (inherits(x, "metacont")) {
    of("mean", "mean", "sd", "n")
  }
}

# The row of the data that each study came from. Unlike metafor, meta lets subset= reorder them.
meta_rows <- function(fit) {
  subset <- fit[["subset"]]
  if (is.null(subset)) seq_along(fit[["studlab"]]) else seq_len(nrow(fit[["data"]]))[subset]
}

# Each of meta's functions keeps null.effect on a scale of its own; its test is on that of TE.
meta_null <- function(fit) {
  given <- fit[["null.effect"]]
  # Only for a single mean is 0 a choice, rather than the default.
  if (length(given) == 1 && !is.na(given) && (given != 0 || "mean" %in% names(fit))) {
    null <- fit[["TE.common"]][1] - fit[["statistic.common"]][1] * fit[["seTE.common"]][1]
    if (isTRUE(all.equal(null, given, check.attributes = FALSE))) given else null
  }
}

# metafor's name for one of meta's measures.
meta_measure <- function(name, method) {
  renamed <- c(
    ASD = "AS", DOR = "OR", VE = "RR", PLOGIT = "PLO", PRAW = "PR", MRAW = "MN", MLN = "MNLN"
  )
  if (!isTRUE(nzchar(name))) {
    "GEN"
  } else if (identical(method[1], "Peto")) {
    "PETO"
  } else if (name %in% names(renamed)) {
    renamed[[name]]
  } else {
    name
  }
}

# Row names, unless they are only the numbers that R makes up.
row_names <- function(frame) {
  names <- attr(frame, "row.names", exact = TRUE)
  if (is.character(names) && !all(grepl("^[0-9.]+$", names))) names
}

rows_of <- function(frame, rows) {
  list2DF(lapply(plain_columns(frame), function(column) column[rows]))
}
