# What a fit itself concludes, for pymetatip/sources/pooled.py: the estimates, on the scale of the
# fit, with the fit's own intervals. A data frame is passed on, to be fitted there.
extract_pooled <- function(x) {
  fit <- unclass(x)
  if (is.data.frame(x)) {
    frame_studies(x)
  } else if (inherits(x, "rma")) {
    pooled(
      paste("metafor's", setdiff(class(x), "robust.rma")[[1]]), fit[["beta"]], fit[["ci.lb"]],
      fit[["ci.ub"]], 1 - fit[["level"]], fit[["measure"]], fit[["k"]],
      names = rownames(fit[["beta"]]), X = fit[["X"]], variances = fit[["vi"]]
    )
  } else if (inherits(x, c("meta", "netmeta"))) {
    meta_pooled(fit, class(x)[[1]])
  } else if (inherits(x, c("mvmeta", "mixmeta"))) {
    reach <- stats::qnorm(0.975) * sqrt(diag(fit[["vcov"]]))
    estimate <- as.vector(fit[["coefficients"]])
    pooled(
      class(x)[[1]], estimate, estimate - reach, estimate + reach, 0.95, "GEN",
      fit[["df"]][["nall"]], names = rownames(fit[["vcov"]])
    )
  } else {
    refuse_class(x, "a data frame, or a fit made by metafor, meta, netmeta, mvmeta or mixmeta")
  }
}

pooled <- function(made_by, estimate, lower, upper, level, measure, count, ...) {
  list(
    made_by = one(made_by), limits = cbind(c(lower), c(estimate), c(upper)), level = one(level),
    measure = one(measure), count = one(as.numeric(count)), ...
  )
}

# The random-effects result, unless the fit was told to leave that out.
meta_pooled <- function(fit, made_by) {
  kind <- if (isFALSE(fit[["random"]])) "common" else "random"
  parts <- lapply(paste0(c("TE.", "lower.", "upper."), kind), function(name) fit[[name]])
  treatments <- rownames(parts[[1]])
  pairs <- if (is.matrix(parts[[1]])) which(lower.tri(parts[[1]]), arr.ind = TRUE) else 1
  pooled(
    paste0(made_by, "'s ", kind, if (kind == "common") "-effect" else "-effects", " model"),
    parts[[1]][pairs], parts[[2]][pairs], parts[[3]][pairs], fit[["level.ma"]], fit[["sm"]],
    fit[["k"]], variances = fit[["seTE"]]^2,
    comparisons = if (is.matrix(pairs)) matrix(treatments[pairs], ncol = 2)
  )
}
