# The studies in a data frame, a metafor fit or a meta object.
# pymetatip/sources/r_fits/studies.py says what each field means.

extract_studies <- function(x) {
  if (inherits(x, "rma")) {
    metafor_studies(x)
  } else if (inherits(x, "meta")) {
    meta_studies(x)
  } else if (is.data.frame(x)) {
    frame_studies(x)
  } else {
    refuse_class(x, "a data frame, or a fit made by metafor or meta")
  }
}

frame_studies <- function(x) {
  found <- list(data = x, row_names = row_names(x))
  if (inherits(x, "pairwise") || all(pairwise_columns %in% names(x))) {
    return(c(found, pairwise_fields(x)))
  }
  yi <- .subset2(x, c(attr(x, "yi.names", exact = TRUE), "yi")[[1]])
  vi <- .subset2(x, c(attr(x, "vi.names", exact = TRUE), "vi")[[1]])
  measure <- attr(yi, "measure", exact = TRUE)
  if (!is.numeric(yi) || !is.numeric(vi) || (is.null(measure) && !inherits(x, "escalc"))) {
    return(c(found, list(reference = one(attr(x, "reference", exact = TRUE)))))
  }
  # Tools other than metafor's own `[` filter the rows and leave these attributes whole.
  per_row <- function(name) {
    values <- attr(yi, name, exact = TRUE)
    if (length(values) == length(yi)) values
  }
  c(found, list(
    yi = yi, vi = vi, measure = one(c(measure, "GEN")[[1]]),
    labels = per_row("slab"), sizes = per_row("ni")
  ))
}

pairwise_columns <- c("studlab", "treat1", "treat2", "event1", "n1", "event2", "n2")

pairwise_fields <- function(x) {
  if (!all(pairwise_columns %in% names(x))) {
    refuse(
      "This pairwise object holds no counts of events. For two treatments, pool it with ",
      'meta::metagen() and use model="contrast".'
    )
  }
  list(pairwise = one(TRUE), reference = one(attr(x, "reference.group", exact = TRUE)))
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
  moderators <- setdiff(c(colnames(fit[["X.f"]]), colnames(fit[["Z.f"]])), "intrcpt")
  if (inherits(fit[[".meta"]][["x"]], "meta")) {
    regressed <- meta_studies(fit[[".meta"]][["x"]])
    return(replace(regressed, c("moderators", "estimate"), list(moderators, NULL)))
  }
  data <- fit[["data"]]
  has_rows <- is.data.frame(data) && isTRUE(nrow(data) == fit[["k.all"]])
  cells <- fit[["outdat.f"]]
  list(
    data = if (has_rows) rows_of(data, fit[["ids"]]),
    rows = fit[["ids"]], row_names = if (has_rows) row_names(data)[fit[["ids"]]],
    labels = if (!isTRUE(fit[["slab.null"]])) fit[["slab"]],
    yi = fit[["yi.f"]], vi = fit[["vi.f"]], measure = one(fit[["measure"]]),
    sizes = fit[["ni.f"]], pooled = fit[["not.na"]],
    counts = if (length(cells[["ai"]]) == length(fit[["ids"]]) && !all(is.na(cells[["ai"]]))) {
      count_frame(
        cells[["ai"]], cells[["ai"]] + cells[["bi"]], cells[["ci"]], cells[["ci"]] + cells[["di"]]
      )
    },
    named_in_call = lapply(Filter(is.name, as.list(fit[["call"]])[-1]), function(name) {
      one(as.character(name))
    }),
    moderators = moderators,
    design = if (length(moderators)) as.data.frame(fit[["X.f"]]),
    grouping = lapply(c(fit[["g.names"]], use.names = FALSE), one),
    dependent = one(metafor_dependent(fit)),
    estimate = list(
      description = one(paste0("metafor ", class(x)[[1]], ", ", fit[["method"]])),
      coefficients = as.vector(fit[["beta"]]), covariance = fit[["vb"]],
      lower = fit[["ci.lb"]], upper = fit[["ci.ub"]], level = one(1 - fit[["level"]])
    )
  )
}

# Whether the fit lets rows share a random effect, a cluster or sampling error.
metafor_dependent <- function(fit) {
  groups <- lapply(fit[["mf.r"]], function(term) term[[length(term)]])
  shared <- vapply(c(groups, fit[["mf.s"]]), anyDuplicated, 0L) > 0
  within <- fit[["V"]]
  nonzero <- sum((if (isS4(within)) attr(within, "x", exact = TRUE) else within) != 0)
  any(shared, fit[["tcl"]] > 1, nonzero > fit[["k"]], fit[["withR"]])
}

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
  found <- list(
    data = if (length(users_columns)) rows_of(users_columns, rows[kept]),
    rows = rows[kept],
    labels = if (!identical(labels, as.character(rows))) labels[kept],
    excluded = labels[!kept],
    yi = fit[["TE"]][kept], vi = fit[["seTE"]][kept]^2, measure = one(meta_measure(fit[["sm"]])),
    pooled = !is.na(fit[["TE"]][kept]),
    counts = if (inherits(x, "metabin")) {
      rows_of(count_frame(fit[["event.e"]], fit[["n.e"]], fit[["event.c"]], fit[["n.c"]]), kept)
    },
    subgroups = one(length(unique(fit[["subgroup"]][kept])) > 1),
    dependent = one(anyDuplicated(fit[["cluster"]][kept]) > 0),
    estimate = meta_estimate(fit, class(x)[[1]])
  )
  if (isTRUE(fit[["pairwise"]]) && all(pairwise_columns %in% names(data))) {
    return(c(found, pairwise_fields(data)))
  }
  if (isTRUE(fit[["pairwise"]]) && (found[["subgroups"]][[1]] || anyDuplicated(labels))) {
    refuse("This fit pools several comparisons of treatments. Give the pairwise object itself.")
  }
  found
}

# The row of the data that each study came from. Unlike metafor, meta lets subset= reorder them.
meta_rows <- function(fit) {
  subset <- fit[["subset"]]
  if (is.null(subset)) seq_along(fit[["studlab"]]) else seq_len(nrow(fit[["data"]]))[subset]
}

meta_estimate <- function(fit, kind) {
  random <- isTRUE(fit[["random"]])
  field <- function(name) fit[[paste0(name, if (random) ".random" else ".common")]][1]
  model <- if (random) c("random effects", fit[["method.tau"]][1]) else "common effect"
  method <- if (random) fit[["method.random"]] else fit[["method"]]
  list(
    description = one(toString(c(paste("meta", kind), model, setdiff(method[1], "Inverse")))),
    coefficients = field("TE"), lower = field("lower"), upper = field("upper"),
    level = one(fit[["level.ma"]])
  )
}

# metafor's name for one of meta's measures.
meta_measure <- function(name) {
  renamed <- c(ASD = "AS", DOR = "OR", VE = "RR", PLOGIT = "PLO", PRAW = "PR", MRAW = "MN")
  if (name %in% names(renamed)) renamed[[name]] else if (nzchar(name)) name else "GEN"
}

count_frame <- function(events_t, n_t, events_c, n_c) {
  list2DF(list(events_t = events_t, n_t = n_t, events_c = events_c, n_c = n_c))
}

# Row names, unless they are only the numbers that R makes up.
row_names <- function(frame) {
  names <- attr(frame, "row.names", exact = TRUE)
  if (is.character(names) && !all(grepl("^[0-9.]+$", names))) names
}

rows_of <- function(frame, rows) {
  list2DF(lapply(plain_columns(frame), function(column) column[rows]))
}
