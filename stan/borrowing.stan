// Fits a batch of multivariate meta-analyses, and splits each one's precision into the direct and
// the borrowed. The problems differ in size, so their arrays lie end to end, each row by row.
functions {
  #include functions/multivariate.stan
  #include functions/multivariate_search.stan

  // For bulk output, which CSV would name number by number. A real prints with only six digits,
  // so these print as whole millionths, and then billionths of those. A failed fit prints nothing.
  void print_percentages(data vector percent) {
    if (sum(abs(percent)) < positive_infinity()) {
      print(to_int(to_array_1d(round(1e6 * percent))));
      print(to_int(to_array_1d(round(1e9 * (1e6 * percent - round(1e6 * percent))))));
    }
  }
}
data {
  int<lower=1> problems;
  array[problems] int<lower=1> studies;
  array[problems] int<lower=1> outcomes;
  array[problems] int<lower=1> coefficients;
  array[problems] int<lower=0, upper=1> restricted;
  array[problems] int<lower=0> starts; // to estimate psi from; 0 if it is given
  array[problems] int<lower=0> givens; // values of psi to average over; with neither, psi = 0
  array[problems] int<lower=0, upper=1> has_covariates; // if not, each outcome has one mean
  array[problems] int<lower=0, upper=2> detail; // 0: BoS; 1: the fit too; 2: study weights too

  array[8] int<lower=0> sizes; // of the five arrays below, and the three results
  vector[sizes[1]] all_y;
  vector[sizes[2]] all_within;
  vector[sizes[3]] all_x;
  array[sizes[4]] int<lower=1> all_outcome;
  vector[sizes[5]] all_psi; // the given values, or each outcome's spread for the search
}
generated quantities {
  vector[sizes[6]] bos = zeros_vector(sizes[6]);
  // For each: log likelihood, gain still expected, estimates, their covariance, psi.
  vector[sizes[7]] fits = zeros_vector(sizes[7]);
  {
    // For each: direct, then total weights, coefficient by coefficient.
    vector[sizes[8]] weights = zeros_vector(sizes[8]);
    array[8] int at = ones_int_array(8);
    for (j in 1:problems) {
      int n = studies[j];
      int K = outcomes[j];
      int P = coefficients[j];
      int versions = max(1, givens[j]);
      array[8] int used = {n * K, n * K * K, has_covariates[j] * n * P, has_covariates[j] * P,
                           starts[j] ? K : givens[j] * K * K, P,
                           (detail[j] > 0) * (2 + P + P * P + K * K), (detail[j] > 1) * 2 * n * P};
      matrix[n, K] y = to_matrix(segment(all_y, at[1], used[1]), K, n)';
      matrix[n, K * K] within = to_matrix(segment(all_within, at[2], used[2]), K * K, n)';
      matrix[n, K * K] seen = reported(within, K);
      matrix[n, P] x = rep_matrix(1, n, P);
      array[P] int outcome = linspaced_int_array(P, 1, P);
      tuple(matrix[K, K], real) found = (rep_matrix(0, K, K), 0.0);
      if (has_covariates[j]) {
        x = to_matrix(segment(all_x, at[3], used[3]), P, n)';
        outcome = segment(all_outcome, at[4], P);
      }
      if (starts[j]) {
        found = best_psi_rng(segment(all_psi, at[5], K), starts[j], restricted[j], y, within, seen,
                             x, outcome);
      }
      for (version in 1:versions) {
        matrix[K, K] psi = found.1;
        if (givens[j]) {
          psi = to_matrix(segment(all_psi, at[5] + (version - 1) * K * K, K * K), K, K);
        }
        matrix[n, K * K] W = precisions(within, seen, psi).1;
        matrix[n, K * K] direct_W = direct_precisions(within, seen, psi);
        matrix[P, P] root = information_root(W, x, outcome);
        matrix[P, P] covariance = chol2inv(root);
        matrix[P, P] direct_covariance = chol2inv(information_root(direct_W, x, outcome));
        vector[P] borrowed = borrowing(covariance, direct_covariance);
        bos[at[6]:(at[6] + P - 1)] += borrowed / versions;
        if (detail[j] > 0) {
          real contrasts = sum(seen[ : , linspaced_int_array(K, 1, K * K)]) - restricted[j] * P;
          real log_likelihood = -(deviance(psi, restricted[j], y, within, seen, x, outcome)
                                  + contrasts * log(2 * pi())) / 2;
          vector[2 + P] first = append_row([log_likelihood, found.2]',
                                           pooled(W, root, y, x, outcome));
          fits[at[7]:(at[7] + used[7] - 1)]
            += append_row(first, append_row(to_vector(covariance), to_vector(psi))) / versions;
        }
        if (detail[j] > 1) {
          matrix[n, P] direct = diag_post_multiply(
              study_shares(direct_W, direct_covariance, x, outcome), 1 - borrowed / 100);
          weights[at[8]:(at[8] + used[8] - 1)]
            += to_vector(append_col(direct, study_shares(W, covariance, x, outcome))) / versions;
        }
      }
      for (k in 1:8) {
        at[k] += used[k];
      }
    }
    print_percentages(weights);
  }
}
