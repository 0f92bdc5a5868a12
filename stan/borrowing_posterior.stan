// The posterior of a multivariate meta-analysis with an unstructured between-study covariance, and
// of its borrowing of strength. The function files describe the data.
// The coefficients have a flat prior and are integrated out, which leaves the restricted likelihood.
functions {
  #include functions/blocks.stan
  #include functions/multivariate.stan
}
data {
  int<lower=1> n;
  int<lower=1> K;
  int<lower=1> P;
  int<lower=1> Q;
  int<lower=1> blocks;
  int<lower=1> cells;
  array[blocks] int<lower=1> sizes;
  matrix[n, P + 1] xy;
  matrix[Q, P] targets;
  vector[cells] within;
  int<lower=1> links; // from the entries of psi to the cells
  array[links] int<lower=1, upper=cells> to;
  array[links] int<lower=1, upper=K * K> from;
  vector[links] weight;

  array[Q] int<lower=0, upper=2> evidence;
  int<lower=0> direct_n;
  int<lower=0> direct_P;
  int<lower=0> direct_blocks;
  int<lower=0> direct_links;
  array[direct_blocks] int<lower=1> direct_sizes;
  vector[direct_n * direct_P] direct_x;
  vector[Q * direct_P] direct_targets;
  array[direct_links] int<lower=1> direct_to;
  array[direct_links] int<lower=1, upper=cells> direct_from;
  vector[direct_links] direct_weight;

  vector<lower=0>[K] tau_scale; // of the half-normal prior on each between-study SD
  real<lower=0> lkj; // shape of the prior on the between-study correlations
}
parameters {
  vector<lower=0>[K] scaled_tau;
  cholesky_factor_corr[K] correlation_root;
}
transformed parameters {
  matrix[K, K] psi = tcrossprod(diag_pre_multiply(tau_scale .* scaled_tau, correlation_root));
}
model {
  tuple(vector[cells], real) W = inverted(plus_linked(within, to, from, weight, to_vector(psi)), sizes);
  tuple(matrix[P, P], vector[P], vector[n], real) fit = least_squares(times(W.1, sizes, xy), xy);
  scaled_tau ~ std_normal();
  correlation_root ~ lkj_corr_cholesky(lkj);
  target += -deviance(W.2, fit.1, fit.4, 1) / 2;
}
generated quantities {
  // Given psi, the quantities are normal with these means and variances.
  vector[Q] estimate;
  vector[Q] estimate_variance;
  vector[Q] bos;
  {
    vector[cells] M = plus_linked(within, to, from, weight, to_vector(psi));
    tuple(matrix[P, P], vector[P], vector[n], real) fit
      = least_squares(times(inverted(M, sizes).1, sizes, xy), xy);
    estimate = targets * fit.2;
    estimate_variance = variances(fit.1, targets);
    bos = borrowing(estimate_variance,
                    direct_fit(M, direct_to, direct_from, direct_weight, direct_sizes,
                               to_matrix(direct_x, direct_n, direct_P)).2,
                    to_matrix(direct_targets, Q, direct_P), evidence);
  }
}
