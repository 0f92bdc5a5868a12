# One JAGS fit of the arm-based network model with equal SDs, at the published chain lengths:
# 3 chains of 100,000 iterations, 10,000 of them burn-in, thinned by 2.
#
#   Rscript network_recipe.R ARMS.csv RHO|free [ITERATIONS]
#
# ARMS.csv has study, treatment, events, n, the reference treatment first. Prints one line of JSON
# with each other treatment's marginal log odds ratio against the reference.
suppressMessages(library(rjags))
args <- commandArgs(TRUE)
arms <- read.csv(args[1])
iterations <- if (length(args) > 2) as.numeric(args[3]) else 100000
treatments <- unique(arms$treatment)
arms <- arms[order(match(arms$study, unique(arms$study))), ]
study <- match(arms$study, unique(arms$study))

data <- list(
  events = arms$events, n = arms$n, treatment = match(arms$treatment, treatments),
  earlier = ave(study, study, FUN = seq_along) - 1, arms = nrow(arms), K = length(treatments)
)
data$previous <- ifelse(data$earlier == 0, 1, seq_len(nrow(arms)))
if (args[2] != "free") data$rho <- as.numeric(args[2])

# Each arm's effect is drawn given the sum of those before it in its study.
model <- paste("model {
  total[1] <- 0
  for (a in 1:arms) {
    z[a] ~ dnorm(0, 1)
    before[a] <- total[previous[a]]
    pull[a] <- rho / (1 + (earlier[a] - 1) * rho)
    effect[a] <- pull[a] * before[a] + sqrt(1 - earlier[a] * rho * pull[a]) * z[a]
    total[a + 1] <- before[a] + effect[a]
    events[a] ~ dbin(ilogit(mu[treatment[a]] + sd * effect[a]), n[a])
  }
  for (k in 1:K) { mu[k] ~ dnorm(0, 1e-4) }
  sd ~ dunif(0, 10)", if (args[2] == "free") "rho ~ dunif(-1 / (K - 1), 1)", "}", sep = "\n")

inits <- lapply(1:3, function(chain) {
  list(mu = rep(chain - 4, data$K), sd = 1, .RNG.name = "base::Mersenne-Twister", .RNG.seed = chain)
})
seconds <- system.time({
  fit <- jags.model(textConnection(model), data, inits, n.chains = 3, quiet = TRUE)
  update(fit, iterations / 10, progress.bar = "none")
  draws <- coda.samples(fit, c("mu", "sd", "rho"), iterations * 0.9, thin = 2, progress.bar = "none")
})[["elapsed"]]

draws <- as.matrix(draws)
nodes <- qnorm(ppoints(200))
log_odds <- sapply(seq_len(data$K), function(k) {
  risk <- 0
  for (z in nodes) risk <- risk + plogis(draws[, sprintf("mu[%d]", k)] + draws[, "sd"] * z)
  qlogis(risk / length(nodes))
})
values <- cbind(log_odds[, -1] - log_odds[, 1], draws[, "rho"])
limits <- function(rows) apply(values[rows, ], 2, quantile, c(0.025, 0.5, 0.975))
batches <- split(seq_len(nrow(values)), cut(seq_len(nrow(values)), 15))
errors <- apply(simplify2array(lapply(batches, limits)), 1:2, sd) / sqrt(length(batches))
cat(jsonlite::toJSON(list(
  seconds = seconds, names = c(treatments[-1], "rho"),
  limits = t(limits(seq_len(nrow(values)))), errors = t(errors)
), auto_unbox = TRUE, digits = 6), "\n")
