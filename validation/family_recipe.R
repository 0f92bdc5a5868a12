# One JAGS fit of the arm-based model in any family, with any covariates, written apart from Stan's.
#
#   Rscript family_recipe.R MODEL.json
#
# The chains are those of the published recipe: three of 100,000, less 10,000, thinned by 2. The SDs
# are equal. Prints the limits of the effect at each setting, and of rho if that is free.
suppressMessages(library(rjags))
given <- jsonlite::read_json(commandArgs(TRUE)[1], simplifyVector = TRUE)
data <- given$data

arm <- switch(given$family,
  binomial = "events[a] ~ dbin(ilogit(m[a] + sd * eta[a]), n[a])",
  "beta-binomial" = "events[a] ~ dbin(max(1e-300, min(1 - 1e-12, qbeta(phi(eta[a]),
    (1 + exp(m[a])) / sd^2, (1 + exp(-m[a])) / sd^2))), n[a])",
  poisson = "events[a] ~ dpois(time[a] * exp(m[a] + sd * eta[a]))",
  normal = "mean[a] ~ dnorm(m[a] + sd * eta[a], n[a] / arm_sd[a]^2)"
)
model <- sprintf("model {
  for (a in 1:length(study)) {
    m[a] <- inprod(terms[study[a], ], beta[, treatment[a]]); eta[a] <- re[study[a], treatment[a]]
    %s
  }
  for (i in 1:max(study)) {
    u[i] ~ dnorm(0, 1); v[i] ~ dnorm(0, 1)
    re[i, 1] <- u[i]; re[i, 2] <- rho * u[i] + sqrt(1 - rho^2) * v[i]
  }
  for (j in 1:length(centre)) {
    level[j] ~ dnorm(centre[j], level_sd^-2)
    for (k in 1:2) { beta[j, k] ~ dnorm(level[j], 2 / effect_sd^2) }
  }
  log_sd ~ dt(sd_prior[2], sd_prior[3]^-2, sd_prior[1]); sd <- exp(log_sd)
  z ~ dnorm(rho_prior[1], rho_prior[2]^-2); %s
  effect <- settings %%*%% (beta[, 2] - beta[, 1])
}", arm, if (is.null(data[["rho"]])) "rho <- tanh(z)" else "")

inits <- lapply(1:3, function(i) list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = i))
seconds <- system.time({
  fit <- jags.model(textConnection(model), data, inits, n.chains = 3, quiet = TRUE)
  update(fit, given$iterations / 10, progress.bar = "none")
  draws <- coda.samples(
    fit, c("effect", if (is.null(data[["rho"]])) "rho"), 0.9 * given$iterations,
    thin = 2, progress.bar = "none"
  )
})[["elapsed"]]

limits <- function(x) t(apply(x, 2, quantile, c(0.025, 0.5, 0.975), names = FALSE))
pooled <- as.matrix(draws)
batches <- sapply(split(seq_len(nrow(pooled)), cut(seq_len(nrow(pooled)), 15)), function(rows) {
  limits(pooled[rows, , drop = FALSE])
})
errors <- matrix(apply(batches, 1, sd) / sqrt(15), ncol = 3)
cat(jsonlite::toJSON(
  list(seconds = seconds, limits = unname(limits(pooled)), errors = errors),
  auto_unbox = TRUE, digits = 6
))
