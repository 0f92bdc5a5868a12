# Multivariate fits, in one long form that pymetatip/sources/r_fits/multivariate.py interprets. For each
# estimate: `y`, a row of `X`, and its `study` and `outcome` as factors (NULL where the fit does not
# say). `within` lists the non-zero within-study covariances as rows of (estimate, estimate, value).
extract_multivariate <- function(x) {
  if (is.data.frame(x)) return(frame_studies(x))
  if (!inherits(x, c("rma.mv", "mvmeta", "mixmeta"))) {
    refuse_class(x, "an rma.mv, mvmeta or mixmeta fit of two or more outcomes, or a data frame")
  }
  found <- if (inherits(x, "rma.mv")) rma_mv_estimates(x) else mixmeta_estimates(x)
  for (name in c("study", "outcome")) {
    found[name] <- list(if (!is.null(found[[name]])) {
      list(index = as.integer(found[[name]]), labels = levels(found[[name]]))
    })
  }
  found
}

refuse_multilevel <- function(package) {
  refuse(
    "This fit is multilevel, or its random effects are not one for each outcome in each study, ",
    "so borrowing of strength is not defined for it. Refit with one estimate of each outcome a ",
    "study, and ", switch(package,
      rma.mv = "random = ~ outcome | study alone (struct = \"UN\", or \"CS\" for equal variances).",
      "a response such as cbind(y1, y2) and no random =, or random = ~ outcome - 1 | study."
    )
  )
}

rma_mv_estimates <- function(x) {
  if (inherits(x, "robust.rma") || !is.null(x[["W"]])) {
    refuse(
      "This fit has robust standard errors or its own weights, so its precision is not the ",
      "model's and cannot be split. Pass the rma.mv fit without robust() or W =."
    )
  }
  if (is.null(x[["yi"]]) || is.null(x[["V"]]) || is.null(x[["X"]])) {
    refuse("This fit was stripped of its data. Refit without outlist =.")
  }
  groups <- x[["mf.g"]]
  if (isTRUE(x[["withS"]]) || isTRUE(x[["withH"]]) ||
      (!is.null(groups) && x[["struct"]][[1]] %in% c("GEN", "GDIAG"))) {
    refuse_multilevel("rma.mv")
  }
  list(
    package = one("rma.mv"), method = one(x[["method"]]), z_intervals = one(x[["test"]] == "z"),
    y = as.vector(x[["yi"]]), X = x[["X"]], within = nonzero_cells(x[["V"]]),
    study = if (!is.null(groups)) in_order_met(groups[["outer"]]),
    outcome = if (!is.null(groups)) factor(groups[["inner"]], rownames(x[["G"]])),
    row_labels = as.character(x[["slab"]][x[["not.na"]]]), psi = x[["G"]],
    names = rownames(x[["beta"]]), coefficients = as.vector(x[["beta"]]), vcov = x[["vb"]]
  )
}

nonzero_cells <- function(covariance) {
  if (isS4(covariance) && !requireNamespace("Matrix", quietly = TRUE)) {
    refuse("A fit with sparse = TRUE needs the R package Matrix. Install it.")
  }
  find <- if (isS4(covariance)) Matrix::which else which
  cells <- find(covariance != 0, arr.ind = TRUE)
  cbind(cells, covariance[cells])
}

in_order_met <- function(labels) factor(labels, unique(labels))

# mixmeta succeeded mvmeta, and kept most of its fields.
mixmeta_estimates <- function(x) {
  package <- if (inherits(x, "mixmeta")) "mixmeta" else "mvmeta"
  if (is.list(x[["Psi"]]) || is.list(x[["random"]])) refuse_multilevel(package)
  if (isTRUE(x[["control"]][["inputna"]])) {
    refuse("This fit made up its missing outcomes (inputna = TRUE). Refit without that option.")
  }
  frame <- x[["model"]]
  if (is.null(frame) &&
      (length(attr(x[["terms"]], "term.labels")) > 0 || !is.null(x[["random"]]))) {
    refuse("This fit did not keep its covariates and groups. Refit with model = TRUE.")
  }
  y <- as.matrix(if (is.null(frame)) x[["fitted.values"]] + x[["residuals"]] else frame[[1]])
  if (!is.null(x[["offset"]])) y <- y - x[["offset"]]
  design <- if (is.null(frame)) matrix(1, nrow(y)) else stored_design(x, x[["terms"]])
  found <- if (ncol(y) > 1) wide_estimates(x, y, design, package) else long_estimates(x, y, design)
  blocks <- x[["control"]][["addSlist"]]
  if (!is.null(blocks)) found[["within"]] <- block_cells(blocks, found[["study"]])
  if (!is.null(found[["study"]])) found[["study"]] <- in_order_met(found[["study"]])
  c(found, list(
    package = one(package), method = one(x[["method"]]), z_intervals = one(TRUE),
    psi = x[["Psi"]], names = rownames(x[["vcov"]]),
    coefficients = as.vector(x[["coefficients"]]), vcov = x[["vcov"]]
  ))
}

wide_estimates <- function(x, y, design, package) {
  k <- ncol(y)
  study <- stored_groups(x)
  if (anyDuplicated(study) || !NROW(x[["Psi"]]) %in% c(0, k) ||
      !all(x[["lab"]][["q"]] == "(Intercept)")) {
    refuse_multilevel(package)
  }
  if (is.null(study)) {
    labels <- rownames(if (is.null(x[["model"]])) y else x[["model"]])
    study <- in_order_met(if (is.null(labels)) seq_len(nrow(y)) else make.unique(labels))
  }
  outcomes <- c(x[["lab"]][["k"]], character(k))[seq_len(k)]
  outcomes <- make.unique(ifelse(nzchar(outcomes), outcomes, paste0("y", seq_len(k))))
  seen <- which(!is.na(t(y)), arr.ind = TRUE)
  row <- seen[, 2]
  column <- seen[, 1]
  terms <- seq_len(ncol(design))
  by_outcome <- package == "mvmeta" # mixmeta orders its coefficients term by term
  term_of <- if (by_outcome) rep(terms, times = k) else rep(terms, each = k)
  outcome_of <- if (by_outcome) rep(1:k, each = length(terms)) else rep(1:k, times = length(terms))
  list(
    y = y[cbind(row, column)],
    X = design[row, term_of, drop = FALSE] * outer(column, outcome_of, "=="),
    study = study[row], outcome = factor(outcomes[column], outcomes),
    within = if (!is.null(x[["S"]])) wide_cells(x, !is.na(y))
  )
}

wide_cells <- function(x, seen) {
  k <- ncol(seen)
  position <- t(array(cumsum(t(seen)), rev(dim(seen))))
  position[!seen] <- NA
  pairs <- which(lower.tri(diag(k), diag = TRUE), arr.ind = TRUE)
  values <- as.matrix(x[["S"]])
  if (ncol(values) == k) {
    given <- x[["control"]][["Scor"]]
    correlations <- array(1, c(nrow(seen), nrow(pairs)))
    correlations[, pairs[, 1] != pairs[, 2]] <- matrix(
      if (is.null(given)) 0 else given, nrow(seen), nrow(pairs) - k,
      byrow = !is.matrix(given) && length(given) != nrow(seen)
    )
    values <- correlations * sqrt(values[, pairs[, 1]] * values[, pairs[, 2]])
  }
  cells <- cbind(c(position[, pairs[, 1]]), c(position[, pairs[, 2]]), c(values))
  cells[!is.na(cells[, 1] + cells[, 2]), , drop = FALSE]
}

long_estimates <- function(x, y, design) {
  rows <- seq_len(nrow(y))
  found <- list(y = as.vector(y), X = design, row_labels = rownames(x[["model"]]))
  if (!is.null(x[["S"]])) found[["within"]] <- cbind(rows, rows, as.vector(x[["S"]]))
  if (is.null(x[["random"]])) return(found)
  random <- stats::terms(structure(call("~", x[["random"]][[2]][[2]]), class = "formula"))
  indicators <- stored_design(x, random)
  if (ncol(indicators) < 2 || !all(indicators %in% 0:1) || any(rowSums(indicators) != 1)) {
    refuse_multilevel("mixmeta")
  }
  outcomes <- colnames(indicators)
  prefix <- attr(random, "term.labels")
  if (length(prefix) == 1) outcomes <- substring(outcomes, nchar(prefix) + 1)
  outcome <- factor(outcomes[max.col(indicators)], outcomes)
  c(found, list(study = stored_groups(x), outcome = outcome))
}

# The grouping factor of `random = ~ ... | study`, with its levels in the order that mixmeta sorted.
stored_groups <- function(x) {
  if (is.null(x[["random"]])) return(NULL)
  name <- deparse(x[["random"]][[2]][[3]])
  groups <- x[["model"]][[name]]
  if (is.null(groups)) refuse_multilevel("mixmeta")
  if (is.null(x[["xlevels"]][[name]])) factor(groups) else factor(groups, x[["xlevels"]][[name]])
}

# Given a frame that has terms, model.matrix picks its columns by name and evaluates no formula.
# It does call the contrasts, so only R's own and plain matrices are passed on.
stored_design <- function(x, terms) {
  frame <- structure(x[["model"]], class = "data.frame", terms = terms)
  for (name in names(x[["xlevels"]])) {
    frame[[name]] <- factor(as.character(frame[[name]]), x[["xlevels"]][[name]])
  }
  frame[] <- lapply(frame, `attr<-`, "contrasts", NULL)
  standard <- paste0("contr.", c("treatment", "sum", "helmert", "poly", "SAS"))
  harmless <- function(c) is.numeric(c) || (is.character(c) && c %in% standard)
  contrasts <- Filter(harmless, x[["contrasts"]])
  used <- contrasts[names(contrasts) %in% rownames(attr(terms, "factors"))]
  stats::model.matrix(terms, frame, if (length(used) > 0) used)
}

# `blocks` are in the order of the levels of `study`.
block_cells <- function(blocks, study) {
  rows <- if (is.null(study)) seq_along(blocks) else split(seq_along(study), study, drop = TRUE)
  stopifnot(lengths(blocks) == lengths(rows)^2)
  cells <- Map(function(block, i) cbind(i, rep(i, each = length(i)), c(block)), blocks, rows)
  do.call(rbind, cells)
}
