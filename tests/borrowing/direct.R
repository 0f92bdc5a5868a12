# Borrowing of strength and weights, straight from a metafor fit's own matrices, and some data.
suppressMessages(library(metafor))
options(warn = -1)

gls_variance <- function(X, M, wanted) c(wanted %*% MASS::ginv(t(X) %*% solve(M, X), 1e-14) %*% wanted)

# `rows` marks the estimates that measure the combination `wanted` of the coefficients directly.
direct_bos <- function(fit, wanted, rows) {
  M <- as.matrix(fit$M)
  own <- gls_variance(fit$X[rows, , drop = FALSE], M[rows, rows, drop = FALSE], wanted)
  100 * (1 - gls_variance(fit$X, M, wanted) / own)
}

# For each outcome, of the combination of the `k` first coefficients that is its mean.
outcome_bos <- function(fit, outcome, k = length(unique(outcome))) {
  sapply(sort(unique(outcome)), function(name) {
    direct_bos(fit, fit$X[match(name, outcome), ] * (seq_len(fit$p) <= k), outcome == name)
  })
}

direct_weights <- function(fit, wanted, cluster) {
  M <- as.matrix(fit$M)
  C <- solve(t(fit$X) %*% solve(M, fit$X))
  sapply(split(seq_along(cluster), factor(cluster, unique(cluster))), function(i) {
    reach <- fit$X[i, , drop = FALSE] %*% C %*% wanted
    100 * c(t(reach) %*% solve(M[i, i], reach)) / c(wanted %*% C %*% wanted)
  })
}

berkey <- dat.berkey1998
V_berkey <- vcalc(vi = 1, cluster = trial, rvars = c(v1i, v2i), data = berkey)
assink <- dat.assink2016
V_assink <- function(rho = 0.6) vcalc(vi, cluster = study, obs = esid, rho = rho, data = assink)
multilevel <- function(mods = ~1, rho = 0.6, random = ~ 1 | study / esid, ...) {
  rma.mv(yi, V_assink(rho), mods = mods, random = random, data = assink, ...)
}
bivariate <- function(mods = ~ outcome - 1, V = V_berkey, random = ~ outcome | trial,
                      data = berkey, ...) {
  rma.mv(yi, V, mods = mods, random = random, struct = "UN", data = data, ...)
}

# Survival in the same trials at four times.
fine <- do.call(rbind, lapply(1:4, function(time) {
  events <- dat.fine1993[paste0(c("e", "c"), time, "i")]
  with(dat.fine1993, escalc("OR", ai = events[[1]], n1i = nei, ci = events[[2]], n2i = nci,
                            data = data.frame(study, time)))
}))
fine <- na.omit(fine[order(fine$study), ])
repeated <- function(within, struct, ...) {
  V <- vcalc(vi, cluster = study, obs = time, rho = within, data = fine)
  rma.mv(yi, V, mods = ~ factor(time) - 1, random = ~ time | study, struct = struct, data = fine, ...)
}

# The restricted likelihood of Riley et al. (2008) for two outcomes, maximised by optim.
overall_correlation_fit <- function(d) {
  X <- model.matrix(~ outcome - 1, d)
  same <- outer(d$study, d$study, "==")
  at <- function(p) {
    sd <- sqrt(d$vi + c(X %*% p[1:2]^2))
    M <- outer(sd, sd) * (same * tanh(p[3]) + diag(nrow(d)) * (1 - tanh(p[3])))
    W <- solve(M)
    C <- solve(t(X) %*% W %*% X)
    beta <- c(C %*% t(X) %*% W %*% d$yi)
    e <- d$yi - X %*% beta
    deviance <- c(determinant(M)$modulus - log(det(C)) + t(e) %*% W %*% e)
    list(M = M, X = X, p = 2, beta = beta, rho = tanh(p[3]), deviance = deviance)
  }
  control <- list(reltol = 1e-15, ndeps = rep(1e-5, 3), fnscale = 20)
  at(optim(rep(0.5, 3), function(p) at(p)$deviance, method = "BFGS", control = control)$par)
}

# Smoking cessation, with 0.5 added in each study that has a zero cell: as arms, and as contrasts.
arms <- dat.hasselblad1998
added <- 0.5 * ave(arms$xi == 0, arms$study, FUN = any)
arms <- escalc("PLO", xi = xi + added, ni = ni + 2 * added, data = arms)
first <- !duplicated(arms$study)
baseline <- match(arms$study, arms$study)[!first]
to_contrasts <- (diag(nrow(arms))[!first, ] - diag(nrow(arms))[baseline, ])
smoking <- data.frame(
  study = arms$study[!first], trt1 = arms$trt[!first], trt2 = arms$trt[baseline],
  yi = c(to_contrasts %*% arms$yi)
)
smoking$comp <- paste(smoking$trt1, smoking$trt2)
smoking <- contrmat(smoking, grp1 = "trt1", grp2 = "trt2")
V_smoking <- to_contrasts %*% diag(arms$vi) %*% t(to_contrasts)
network <- function(mods = ~ self_help + ind_counseling + grp_counseling - 1, ...) {
  rma.mv(yi, V_smoking, mods = mods, random = ~ comp | study, rho = 0.5, data = smoking, ...)
}
