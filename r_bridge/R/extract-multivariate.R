# Fits as linear models, in one long form that pymetatip/sources/r_fits/multivariate.py interprets.
# Each estimate has `y`, a row of `X` and a row of `data`. `within` lists the non-zero sampling
# covariances as rows of (estimate, estimate, value), and `terms` the random effects.
extract_multivariate <- function(x) {
  if (is.data.frame(x)) {
    frame_studies(x)
  } else if (inherits(x, "netmeta")) {
    netmeta_contrasts(unclass(x))
  } else if (inherits(x, c("rma.mv", "rma.uni"))) {
    metafor_estimates(x)
  } else if (inherits(x, "meta")) {
    meta_estimates(unclass(x))
  } else if (inherits(x, c("mvmeta", "mixmeta"))) {
    mixmeta_estimates(x)
  } else {
    refuse_class(x, "a data frame, or a fit of rma, rma.mv, meta, mvmeta, mixmeta or netmeta")
  }
}

coded <- function(groups) {
  groups <- as.factor(groups)
  list(index = as.integer(groups), labels = levels(groups))
}

# `level` gives each estimate's row of `covariance`; or else `z` is the term's design matrix.
random_term <- function(name, group, covariance, structure = "ID", level = NULL, ...) {
  list(
    name = one(name), group = coded(in_order_met(group)), covariance = as.matrix(covariance),
    structure = one(structure), level = if (!is.null(level)) coded(level), ...
  )
}

metafor_estimates <- function(x) {
  fit <- unclass(x)
  if (any(fit[["fill"]])) refuse_filled()
  if (!is.null(fit[["W"]]) || !is.null(fit[["weights"]]) || isFALSE(fit[["weighted"]])) {
    refuse(
      "This fit has its own weights, so its precision is not the model's and cannot be split. ",
      "Refit without W =, weights = or weighted = FALSE."
    )
  }
  if (is.null(fit[["yi"]]) || is.null(fit[["vi"]]) || is.null(fit[["X"]])) {
    refuse("This fit was stripped of its data. Refit without outlist =.")
  }
  if (inherits(x, c("rma.ls", "rma.gen", "rma.uni.selmodel"))) {
    refuse("Location-scale and selection models have no study weights of this kind. Give rma()'s.")
  }
  rows <- seq_along(fit[["yi"]])
  used <- fit[["not.na"]]
  data <- fit[["data"]]
  is_mv <- inherits(x, "rma.mv")
  robust <- inherits(x, "robust.rma")
  list(
    package = one(if (is_mv) "rma.mv" else "rma"), method = one(fit[["method"]]),
    y = as.vector(fit[["yi"]]), X = fit[["X"]], measure = one(fit[["measure"]]),
    within = if (is_mv) nonzero_cells(fit[["V"]]) else cbind(rows, rows, fit[["vi"]]),
    terms = if (is_mv) rma_mv_terms(fit) else list(random_term("", rows, fit[["tau2"]])),
    data = if (is.data.frame(data) && isTRUE(nrow(data) == fit[["k.all"]])) {
      as.data.frame(data)[fit[["ids"]][used], , drop = FALSE]
    },
    row_labels = as.character(fit[["slab"]][used]), labelled = one(!isTRUE(fit[["slab.null"]])),
    names = rownames(fit[["beta"]]), coefficients = as.vector(fit[["beta"]]), vcov = fit[["vb"]],
    level = one(1 - fit[["level"]]), df = if (fit[["test"]] != "z") as.numeric(fit[["ddf"]]),
    inflation = one(fit[["s2w"]]), sandwich = if (robust) one(c(fit[["vbest"]], "robust")[[1]]),
    cluster = if (robust && length(fit[["cluster"]]) == length(rows)) coded(fit[["cluster"]])
  )
}

rma_mv_terms <- function(fit) {
  fixed <- fit[["vc.fix"]]
  intercepts <- lapply(seq_along(fit[["mf.s"]]), function(j) {
    known <- if (isTRUE(fit[["Rfix"]][j])) as.matrix(fit[["R"]][[j]])
    group <- fit[["mf.s"]][[j]]
    random_term(
      fit[["s.names"]][[j]], group, fit[["sigma2"]][[j]], fixed_sd = fixed[["sigma2"]][[j]],
      known = known, level = if (!is.null(known)) factor(group, rownames(known))
    )
  })
  c(intercepts, Filter(Negate(is.null), list(
    inner_outer_term(fit, 1, "g", "tau2", "rho"), inner_outer_term(fit, 2, "h", "gamma2", "phi")
  )))
}

inner_outer_term <- function(fit, position, letter, variance, correlation) {
  frame <- fit[[paste0("mf.", letter)]]
  if (is.null(frame)) return(NULL)
  covariance <- fit[[toupper(letter)]]
  structure <- fit[["struct"]][[position]]
  variables <- fit[[paste0(letter, ".names")]]
  sloped <- structure %in% c("GEN", "GDIAG")
  level <- if (!is.null(frame[["inner"]])) factor(frame[["inner"]], rownames(covariance))
  # A spatial or phylogenetic covariance has a row for each estimate.
  if (grepl("^(SP|PHY)", structure)) level <- seq_len(nrow(frame))
  random_term(
    variables[[length(variables)]], frame[["outer"]], covariance, structure, if (!sloped) level,
    inner = one(variables[[1]]), z = if (sloped) as.matrix(frame[-ncol(frame)]),
    z_names = if (sloped) rownames(covariance), correlation = fit[[correlation]],
    fixed_sd = fit[["vc.fix"]][[variance]], fixed_correlation = fit[["vc.fix"]][[correlation]]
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

# The random-effects model, of two levels or three, unless the fit was told to leave that out.
meta_estimates <- function(fit) {
  if (any(fit[["trimfill"]])) refuse_filled()
  kind <- if (isFALSE(fit[["random"]])) "common" else "random"
  pooled_by <- c(if (kind == "random") fit[["method.random"]], fit[["method"]])[[1]]
  if (pooled_by != "Inverse" && (kind == "common" || !pooled_by %in% c("MH", "Peto"))) {
    refuse("This fit is not pooled by inverse variances, and so has no weights of this kind.")
  }
  se <- fit[["seTE"]]
  used <- setdiff(which(is.finite(fit[["TE"]] + se) & se > 0), which(as.logical(fit[["exclude"]])))
  rows <- seq_along(used)
  nested <- isTRUE(fit[["three.level"]])
  cluster <- if (nested) fit[["cluster"]][used] else rows
  pairs <- do.call(rbind, lapply(split(rows, cluster), function(i) as.matrix(expand.grid(i, i))))
  correlation <- ifelse(pairs[, 1] == pairs[, 2], 1, c(fit[["rho"]], 0)[[1]])
  tau2 <- fit[["tau2"]]
  variance <- fit[[paste0("seTE.", kind)]][[1]]^2
  adjusted <- kind == "random" && !c(fit[["method.random.ci"]], "classic")[[1]] == "classic"
  list(
    package = one("meta"), method = one(if (kind == "random") fit[["method.tau"]] else kind),
    y = fit[["TE"]][used], X = matrix(1, length(rows)), measure = one(fit[["sm"]]),
    within = cbind(pairs, correlation * se[used][pairs[, 1]] * se[used][pairs[, 2]]),
    terms = if (kind == "random") c(
      if (nested) list(random_term("cluster", cluster, tau2[[1]])),
      list(random_term(if (nested) "estimate" else "", rows, tau2[[length(tau2)]]))
    ) else list(),
    data = NULL, row_labels = make.unique(as.character(fit[["studlab"]][used]), " #"),
    labelled = one(FALSE), names = "overall", coefficients = fit[[paste0("TE.", kind)]][[1]],
    vcov = matrix(variance), level = one(fit[["level.ma"]]), df = if (adjusted) fit[["df.random"]][[1]],
    inflation = if (adjusted) one(variance / fit[["seTE.classic"]]^2), sandwich = NULL
  )
}

netmeta_contrasts <- function(fit) {
  random <- !isFALSE(fit[["random"]])
  kind <- if (random) "random" else "common"
  if (!identical(c(fit[["method"]], "Inverse")[[1]], "Inverse")) {
    refuse("This network was not pooled by inverse variances. Fit it with netmeta().")
  }
  list(
    package = one("netmeta"), measure = one(fit[["sm"]]), level = one(fit[["level.ma"]]),
    method = one(if (random) c(fit[["method.tau"]], "DL")[[1]] else "common"),
    contrasts = data.frame(
      study = as.character(fit[["studlab"]]), treatment = fit[["treat1"]],
      comparator = fit[["treat2"]], yi = unname(fit[["TE"]]), sei = unname(fit[["seTE"]])
    ),
    tau = one(if (random && is.finite(fit[["tau"]])) fit[["tau"]] else 0),
    preset = one(!is.null(fit[["tau.preset"]])), reference = one(fit[["reference.group"]]),
    treatments = rownames(fit[[paste0("TE.", kind)]]),
    effects = fit[[paste0("TE.", kind)]], errors = fit[[paste0("seTE.", kind)]]
  )
}

# mixmeta succeeded mvmeta, and kept most of its fields.
mixmeta_estimates <- function(x) {
  package <- if (inherits(x, "mixmeta")) "mixmeta" else "mvmeta"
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
  k <- ncol(y)
  outcomes <- c(x[["lab"]][["k"]], character(k))[seq_len(k)]
  outcomes <- make.unique(ifelse(nzchar(outcomes), outcomes, paste0("y", seq_len(k))))
  seen <- which(!is.na(t(y)), arr.ind = TRUE)
  row <- seen[, 2]
  column <- seen[, 1]
  # A design with its columns for each outcome: mvmeta goes by outcome, and mixmeta term by term.
  expanded <- function(design) {
    each <- expand.grid(outcome = seq_len(k), term = seq_len(ncol(design)))
    if (package == "mvmeta") each <- each[order(each$outcome), ]
    design[row, each$term, drop = FALSE] * outer(column, each$outcome, "==")
  }
  labels <- rownames(if (is.null(frame)) y else frame)
  labels <- if (is.null(labels)) as.character(seq_len(nrow(y))) else make.unique(labels)
  random <- if (is.list(x[["random"]])) x[["random"]] else list(x[["random"]])
  groups <- nested_groups(x, random, labels)
  psi <- if (is.list(x[["Psi"]])) x[["Psi"]] else Filter(Negate(is.null), list(x[["Psi"]]))
  terms <- lapply(seq_along(psi), function(j) {
    design <- random_design(x, random[[j]], nrow(y))
    term_names <- rep(colnames(design), each = k)
    random_term(
      names(groups)[[j]], groups[[j]][row], psi[[j]], c(x[["bscov"]], "unstr")[[j]],
      inner = one(attr(design, "factor")), z = expanded(design),
      z_names = if (k == 1) term_names else sub(":[(]Intercept[)]$", "", paste0(outcomes, ":", term_names))
    )
  })
  blocks <- x[["control"]][["addSlist"]]
  list(
    package = one(package), method = one(x[["method"]]), y = y[cbind(row, column)],
    X = expanded(if (is.null(frame)) matrix(1, nrow(y)) else stored_design(x, x[["terms"]])),
    within = if (is.null(blocks)) wide_cells(x, !is.na(y)) else block_cells(blocks, groups, row),
    terms = terms, row_labels = labels[row], labelled = one(FALSE),
    data = if (length(frame) > 1) structure(frame, class = "data.frame")[row, -1, drop = FALSE],
    outcome = if (k > 1) coded(factor(outcomes[column], outcomes)),
    sample = if (k > 1) coded(in_order_met(labels[row])),
    names = rownames(x[["vcov"]]), coefficients = as.vector(x[["coefficients"]]), vcov = x[["vcov"]]
  )
}

wide_cells <- function(x, seen) {
  k <- ncol(seen)
  position <- t(array(cumsum(t(seen)), rev(dim(seen))))
  position[!seen] <- NA
  pairs <- which(lower.tri(diag(k), diag = TRUE), arr.ind = TRUE)
  values <- as.matrix(x[["S"]])
  if (k > 1 && ncol(values) == k) {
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

# The grouping factor of each `~ ... | group`, within those before it, with its levels in the order
# that mixmeta sorted. Where there is none, each row is a group.
nested_groups <- function(x, random, labels) {
  if (is.null(random[[1]])) return(stats::setNames(list(in_order_met(labels)), ""))
  names <- vapply(random, function(formula) deparse(formula[[2]][[3]]), "")
  groups <- lapply(names, function(name) {
    values <- x[["model"]][[name]]
    if (is.null(values)) {
      refuse("The groups ", name, " are not a column of this fit's data. Make them one, and refit.")
    }
    if (is.null(x[["xlevels"]][[name]])) factor(values) else factor(values, x[["xlevels"]][[name]])
  })
  within <- function(outer, inner) interaction(outer, inner, drop = TRUE, sep = "/", lex.order = TRUE)
  stats::setNames(lapply(seq_along(groups), function(j) Reduce(within, groups[1:j])), names)
}

# The design of a random term. If it is a factor's indicators, they are named after its levels.
random_design <- function(x, formula, rows) {
  if (is.null(formula)) return(matrix(1, rows, dimnames = list(NULL, "(Intercept)")))
  terms <- stats::terms(structure(call("~", formula[[2]][[2]]), class = "formula"))
  design <- stored_design(x, terms)
  variable <- attr(terms, "term.labels")
  if (length(variable) == 1 && ncol(design) > 1 && attr(terms, "intercept") == 0) {
    colnames(design) <- substring(colnames(design), nchar(variable) + 1)
    attr(design, "factor") <- variable
  }
  design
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

# `blocks` are those of the outermost groups, with the estimates sorted by all the groups.
block_cells <- function(blocks, groups, row) {
  sorted <- order(groups[[length(groups)]][row])
  rows <- split(sorted, groups[[1]][row][sorted], drop = TRUE)
  stopifnot(lengths(blocks) == lengths(rows)^2)
  cells <- Map(function(block, i) cbind(i, rep(i, each = length(i)), c(block)), blocks, rows)
  do.call(rbind, cells)
}
