// The contrast-based model, y ~ normal(mu, sqrt(v + tau^2)), at each of several values of tau.
// Given tau, mu's posterior is normal, so nothing needs sampling.
data {
  int<lower=1> studies;
  vector[studies] y;
  vector<lower=0>[studies] v;
  real mean_prior_mean;
  real<lower=0> mean_prior_precision; // 0 for a flat prior
  int<lower=1> values;
  vector<lower=0>[values] tau;
}
generated quantities {
  vector[values] mu;
  vector[values] mu_sd;
  vector[values] new_study_sd;
  vector[values] log_evidence;
  for (j in 1 : values) {
    vector[studies] weight = 1 / (v + square(tau[j]));
    real precision = sum(weight) + mean_prior_precision;
    mu[j] = (dot_product(weight, y) + mean_prior_precision * mean_prior_mean) / precision;
    mu_sd[j] = inv_sqrt(precision);
    new_study_sd[j] = hypot(mu_sd[j], tau[j]);
    log_evidence[j] = 0.5 * (sum(log(weight)) - log(precision)
                             - dot_product(weight, square(y - mu[j]))
                             - mean_prior_precision * square(mu[j] - mean_prior_mean));
  }
}
