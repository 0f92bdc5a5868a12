// The contrast-based model, y ~ normal(X beta, sqrt(v + tau^2)), at each of several values of tau.
// Given tau, beta's posterior is normal, so nothing needs sampling.
data {
  int<lower=1> studies;
  vector[studies] y;
  vector<lower=0>[studies] v;
  int<lower=1> P;
  matrix[studies, P] X;
  vector[P] prior_mean;
  matrix[P, P] prior_precision; // zeros for a flat prior
  int<lower=1> reported;
  matrix[reported, P] weights; // of the coefficients, in each quantity to report
  int<lower=1> values;
  vector<lower=0>[values] tau;
}
generated quantities {
  matrix[values, reported] estimate;
  matrix[values, reported] estimate_sd;
  matrix[values, reported] new_study_sd;
  vector[values] log_evidence;
  for (j in 1 : values) {
    vector[studies] weight = 1 / (v + square(tau[j]));
    matrix[P, P] root = cholesky_decompose(crossprod(diag_pre_multiply(sqrt(weight), X))
                                           + prior_precision);
    vector[P] score = X' * (weight .* y) + prior_precision * prior_mean;
    vector[P] beta = mdivide_right_tri_low(mdivide_left_tri_low(root, score)', root)';
    estimate[j] = (weights * beta)';
    estimate_sd[j] = sqrt(columns_dot_self(mdivide_left_tri_low(root, weights')));
    new_study_sd[j] = hypot(estimate_sd[j], tau[j]);
    log_evidence[j] = 0.5 * (sum(log(weight)) - dot_product(weight, square(y - X * beta))
                             - quad_form(prior_precision, beta - prior_mean))
                      - sum(log(diagonal(root)));
  }
}
