# What a metafor or meta fit estimated, and how: enough to rebuild its coefficients.
# pymetatip/sources/r_fits/studies.py says what each field means.

metafor_fit <- function(x) {
  fit <- unclass(x)
  given <- matrix_entries(fit[["W"]])
  marginal <- if (inherits(x, "rma.mv")) matrix_entries(fit[["M"]])
  weights <- if (isFALSE(fit[["weighted"]])) {
    rep(1, length(fit[["ids"]]))
  } else if (!is.null(given) && is_diagonal(given)) {
    replace(numeric(length(fit[["ids"]])), which(fit[["not.na"]])[given[, 1]], given[, 3])
  } else {
    fit[["weights.f"]]
  }
  by_class <- c(
    rma.mh = "Mantel-Haenszel", rma.peto = "Peto", rma.glmm = "GLMM", rma.uni.selmodel = "other"
  )
  weighted <- !is.null(weights) || !is.null(given)
  method <- c(by_class[intersect(class(x), names(by_class))], "weights"[weighted])
  method <- c(method, "inverse variance")[[1]]
  how <- switch(method,
    `Mantel-Haenszel` = ,
    Peto = method,
    GLMM = c(fit[["model"]][fit[["measure"]] %in% c("OR", "IRR")], fit[["method"]]),
    weights = c(fit[["method"]], if (isFALSE(fit[["weighted"]])) "unweighted" else "your weights"),
    fit[["method"]]
  )
  list(
    description = one(toString(c(paste("metafor", class(x)[[1]]), stats::na.omit(how)))),
    method = one(method), pooled = fit[["not.na"]],
    design = if (!isTRUE(fit[["int.only"]])) as.data.frame(fit[["X.f"]], optional = TRUE),
    coefficients = as.vector(fit[["beta"]]), covariance = fit[["vb"]],
    lower = fit[["ci.lb"]], upper = fit[["ci.ub"]], level = one(1 - fit[["level"]]),
    tau2 = if (is.null(marginal)) {
      fit[[if (inherits(x, "rma.ls")) "tau2.f" else "tau2"]]
    } else if (is_diagonal(marginal)) {
      marginal[, 3] - fit[["vi"]]
    },
    marginal = marginal,
    weights = weights, users_weights = one(weighted),
    correction = if (inherits(x, c("rma.mh", "rma.peto"))) pooling_add(fit)
  )
}

# rma.mh and rma.peto correct the counts twice: for the effects on display, and then to pool them.
pooling_add <- function(fit) {
  cells <- fit[["outdat.f"]]
  cells <- do.call(cbind, cells[intersect(names(cells), c("ai", "bi", "ci", "di", "x1i", "x2i"))])
  zero <- fit[["not.na"]] & rowSums(cells == 0, na.rm = TRUE) > 0
  chosen <- switch(fit[["to"]][[2]], all = TRUE, only0 = zero, if0all = any(zero), FALSE)
  rbind(fit[["add"]][[2]] * chosen)
}

# The row, column and value of each entry but zeros, in one of base R's matrices or of Matrix's.
matrix_entries <- function(x) {
  slot <- function(name) attr(x, name, exact = TRUE)
  if (is.null(x)) {
    return(NULL)
  }
  if (!isS4(x)) {
    at <- which(x != 0, arr.ind = TRUE, useNames = FALSE)
    return(cbind(at, x[at]))
  }
  size <- slot("Dim")[[1]]
  entries <- if (!is.null(slot("p"))) {
    cbind(slot("i") + 1, rep(seq_len(size), diff(slot("p"))), slot("x"))
  } else if (length(slot("x")) == size^2) {
    matrix_entries(matrix(slot("x"), size))
  } else {
    cbind(seq_len(size), seq_len(size), if (length(slot("x"))) slot("x") else 1)
  }
  entries <- entries[entries[, 3] != 0, , drop = FALSE]
  if (is.null(slot("uplo"))) {
    return(entries)
  }
  side <- sign(entries[, 2] - entries[, 1]) * (if (slot("uplo") == "U") 1 else -1)
  rbind(entries[side >= 0, , drop = FALSE], entries[side > 0, c(2, 1, 3), drop = FALSE])
}

is_diagonal <- function(entries) all(entries[, 1] == entries[, 2])

# The fit to all the studies, and that to each subgroup.
meta_fits <- function(x, kept) {
  fit <- unclass(x)
  subgroup <- as.character(fit[["subgroup"]][kept])
  levels <- as.character(fit[["subgroup.levels"]])
  present <- which(levels %in% subgroup)
  whole <- meta_fit(x, kept)
  if (length(present) < 2 || by_comparison(fit)) {
    return(list(fit = whole))
  }
  list(
    fit = whole, overall = one(!isFALSE(fit[["overall"]])),
    subgroup = one(c(fit[["subgroup.name"]][nzchar(fit[["subgroup.name"]])], "subgroup")[[1]]),
    variables = list2DF(list(subgroup = subgroup)),
    subgroup_fits = stats::setNames(lapply(present, function(level) {
      meta_fit(x, kept, ".w", level, subgroup %in% levels[[level]])
    }), levels[present])
  )
}

# Given a pairwise object, meta makes a subgroup of each comparison.
by_comparison <- function(fit) {
  compared <- grepl(" vs ", fit[["subgroup"]], fixed = TRUE)
  isTRUE(fit[["pairwise"]]) && length(compared) && all(compared)
}

meta_fit <- function(x, kept, suffix = "", index = 1, rows = TRUE) {
  fit <- unclass(x)
  random <- isTRUE(fit[["random"]])
  model <- if (random) ".random" else ".common"
  field <- function(name) unname(unlist(fit[[paste0(name, model, suffix)]])[index])
  how <- c(fit[[if (random) "method.random" else "method"]], "Inverse")[[1]]
  # These two name a method for the common effect alone.
  if (random && how %in% c("MH", "Cochran")) how <- "Inverse"
  # meta does not pass the user's weights on to the subgroups.
  own_weights <- how == "Inverse" && suffix == "" && !is.null(fit[[paste0("weights", model)]])
  methods <- c(
    Inverse = "inverse variance", MH = "Mantel-Haenszel", Peto = "Peto", GLMM = "GLMM",
    SSW = "weights", Cochran = "weights"
  )
  method <- if (how %in% names(methods)) methods[[how]] else "other"
  if (own_weights) method <- "weights"
  if (isTRUE(fit[["three.level"]])) method <- "other"
  tau2 <- if (random) unname(fit[[paste0("tau2", suffix)]][index]) else 0
  list(
    description = one(toString(c(
      paste("meta", class(x)[[1]]),
      if (random) c("random effects", fit[["method.tau"]][1]) else "common effect",
      switch(how, Inverse = "your weights"[own_weights], MH = method, how)
    ))),
    method = one(method),
    pooled = rows & (how == "MH" | !is.na(fit[["TE"]] + fit[["seTE"]])[kept]),
    coefficients = field("TE"), covariance = matrix(field("seTE")^2),
    lower = field("lower"), upper = field("upper"), level = one(fit[["level.ma"]]),
    tau2 = replace(tau2, is.na(tau2), 0),
    users_weights = one(own_weights),
    weights = if (method == "weights") {
      fit[[paste0(if (own_weights) "weights" else "w", model)]][kept]
    },
    correction = if (how == "MH" && inherits(x, "metabin")) {
      meta_correction(fit, "incr.e", "incr.c", kept)
    }
  )
}

meta_correction <- function(fit, treated, control, kept) {
  per_row <- function(name) if (is.numeric(fit[[name]])) rep_len(fit[[name]], length(kept))[kept]
  rbind(per_row(treated), per_row(control))
}
