// The posterior of a multivariate meta-analysis, and of its borrowing of strength.
// The coefficients have a flat prior and are integrated out, which leaves the restricted likelihood.
functions {
  #include functions/multivariate.stan
}
data {
  int<lower=1> n;
  int<lower=1> K;
  int<lower=1> P;
  matrix[n, K] y;
  matrix[n, K * K] within;
  matrix[n, P] x;
  array[P] int<lower=1, upper=K> outcome;
  vector<lower=0>[K] tau_scale; // of the half-normal prior on each between-study SD
  real<lower=0> lkj; // shape of the prior on the between-study correlations
}
transformed data {
  matrix[n, K * K] seen = reported(within, K);
}
parameters {
  vector<lower=0>[K] scaled_tau;
  cholesky_factor_corr[K] correlation_root;
}
transformed parameters {
  matrix[K, K] psi = tcrossprod(diag_pre_multiply(tau_scale .* scaled_tau, correlation_root));
}
model {
  scaled_tau ~ std_normal();
  correlation_root ~ lkj_corr_cholesky(lkj);
  target += -deviance(psi, 1, y, within, seen, x, outcome) / 2;
}
generated quantities {
  // Given psi, the coefficients are normal with these means and variances.
  vector[P] estimate;
  vector[P] estimate_variance;
  vector[P] bos;
  {
    matrix[n, K * K] W = precisions(within, seen, psi).1;
    matrix[P, P] root = information_root(W, x, outcome);
    matrix[P, P] covariance = chol2inv(root);
    estimate = pooled(W, root, y, x, outcome);
    estimate_variance = diagonal(covariance);
    bos = borrowing(covariance,
                    chol2inv(information_root(direct_precisions(within, seen, psi), x, outcome)));
  }
}
