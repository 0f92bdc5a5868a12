// The arm-based model for any number of treatments, with every random effect sampled by NUTS.
// Arm a lies at mu[t] + sd[t] eta[a], and the etas of one study share the correlation rho.
functions {
  #include functions/links.stan
  #include functions/marginal_risk.stan

  /** The sum of `values` within each study; `first_arm` ends with one past the last arm. */
  vector by_study(vector values, data vector ones, array[] int arm, array[] int first_arm) {
    return csr_matrix_times_vector(size(first_arm) - 1, rows(ones), ones, arm, first_arm, values);
  }

  /**
   * The means, the arms' positions, and their log prior density with the Jacobian, as one vector.
   *
   * `standard_mean` and `standard_effect` would be exactly standard normal if each arm's
   * likelihood were normal, at `observed` with `precision`. That frees the sampler from the
   * funnels of both the centred and the non-centred form, and leaves the posterior unchanged.
   */
  vector unstandardise(vector standard_mean, vector standard_effect, vector sd, real rho,
                       data vector observed, data vector precision, data vector study_arms,
                       array[] int study, array[] int treatment, array[] int cell,
                       data vector ones, array[] int arm, array[] int first_arm,
                       data real prior_mean, data real prior_sd) {
    int T = rows(standard_mean);
    int A = rows(observed);
    int K = rows(study_arms);
    // A study's etas have precision I / (1 - rho) - k 1 1' before its data, and afterwards the
    // covariance diag(g) + h g g'.
    vector[K] spread = 1 + (study_arms - 1) * rho;
    vector[K] k = rho / (1 - rho) ./ spread;
    vector[A] arm_sd = sd[treatment];
    vector[A] pull = precision .* arm_sd;
    vector[A] g = inv(inv(1 - rho) + pull .* arm_sd);
    vector[K] widening = inv(1 - k .* by_study(g, ones, arm, first_arm));
    vector[K] h = k .* widening;
    vector[A] b = pull .* g;

    // Generalised least squares for the means.
    matrix[K, T] b_table = to_matrix(append_row(b, 0)[cell], K, T);
    matrix[K, T] own = to_matrix(append_row(precision .* g, 0)[cell], K, T);
    matrix[T, K] weighted = diag_pre_multiply(h, b_table)';
    vector[T] direct = (ones[ : K]' * own)' / (1 - rho) + inv_square(prior_sd);
    matrix[T, T] root = cholesky_decompose(symmetrize_from_lower_tri(
                          add_diag(-(weighted * b_table), direct)));
    vector[T] score = columns_dot_product(own, to_matrix(append_row(observed, 0)[cell], K, T))'
                      / (1 - rho) - weighted * by_study(b .* observed, ones, arm, first_arm)
                      + prior_mean / square(prior_sd);
    vector[T] mu = mdivide_right_tri_low((mdivide_left_tri_low(root, score) + standard_mean)',
                                         root)';

    vector[A] arm_mu = mu[treatment];
    vector[A] shrunk = b .* (observed - arm_mu);
    vector[A] noise = sqrt(g) .* standard_effect;
    vector[K] shared = h .* (by_study(shrunk, ones, arm, first_arm)
                             + by_study(noise, ones, arm, first_arm) ./ (1 + sqrt(widening)));
    vector[A] eta = shrunk + noise + g .* shared[study];

    real log_density = normal_lpdf(mu | prior_mean, prior_sd) - sum(log(diagonal(root)))
                       + 0.5 * (dot_product(k, square(by_study(eta, ones, arm, first_arm)))
                                - dot_self(eta) / (1 - rho) - (A - K) * log1m(rho)
                                + sum(log(widening ./ spread)) + sum(log(g)));
    return append_row(append_row(mu, arm_mu + arm_sd .* eta), log_density);
  }
}
data {
  int<lower=1> studies;
  int<lower=2> treatments;
  int<lower=studies> arms; // sorted by study
  array[arms] int<lower=1, upper=studies> study;
  array[arms] int<lower=1, upper=treatments> treatment;
  array[arms] int<lower=0> events;
  array[arms] int<lower=1> n;
  array[treatments] int<lower=0, upper=1> bounded; // has both events and non-events somewhere
  int<lower=1, upper=3> link;
  int<lower=0, upper=1> approximate_risks;

  real mean_prior_mean;
  real<lower=0> mean_prior_sd;
  int<lower=1, upper=treatments> sds; // 1 if the treatments share an SD
  vector[2] sd_limits;
  real<lower=0> sd_prior_precision; // of a half-normal; 0 for a uniform
  int<lower=0, upper=1> rho_is_free;
  vector[2] rho_limits; // both equal to rho where it is fixed
  vector<lower=0>[2] rho_shapes; // of a beta between those limits
}
transformed data {
  vector[arms] observed;
  vector[arms] precision;
  vector[arms] ones = ones_vector(arms);
  array[arms] int arm = linspaced_int_array(arms, 1, arms);
  vector[studies] study_arms = zeros_vector(studies);
  array[studies + 1] int first_arm = rep_array(1, studies + 1);
  array[studies * treatments] int cell = rep_array(arms + 1, studies * treatments);
  array[treatments] int sd_of = linspaced_int_array(treatments, 1, treatments);
  for (a in 1 : arms) {
    (observed[a], precision[a]) = arm_summary(events[a], n[a], link);
    // An empty cell bounds its arm on one side only, so it says less than 0.5 would suggest.
    precision[a] *= (events[a] == 0 || events[a] == n[a] ? 0.3 : 1) * bounded[treatment[a]];
    study_arms[study[a]] += 1;
    first_arm[study[a] + 1] = a + 1;
    cell[(treatment[a] - 1) * studies + study[a]] = a;
  }
  if (sds == 1) {
    sd_of = rep_array(1, treatments);
  }
}
parameters {
  vector<lower=sd_limits[1], upper=sd_limits[2]>[sds] sd;
  vector<lower=0, upper=1>[rho_is_free] rho_share;
  vector[treatments] standard_mean;
  vector[arms] standard_effect;
}
transformed parameters {
  real rho = rho_limits[1] + (rho_limits[2] - rho_limits[1]) * sum(rho_share);
}
model {
  vector[treatments + arms + 1] state
    = unstandardise(standard_mean, standard_effect, sd[sd_of], rho, observed, precision,
                    study_arms, study, treatment, cell, ones, arm, first_arm, mean_prior_mean,
                    mean_prior_sd);
  vector[arms] x = segment(state, treatments + 1, arms);
  target += state[treatments + arms + 1] - 0.5 * sd_prior_precision * dot_self(sd);
  rho_share ~ beta(rho_shapes[1], rho_shapes[2]);
  events ~ binomial_logit(n, link_log_odds(x, link));
}
generated quantities {
  vector[treatments] mu;
  vector[treatments] log_odds;
  vector[treatments] new_study_log_odds;
  // For the DIC, which needs rho free.
  vector[rho_is_free * arms] arm_log_odds;
  real deviance;
  {
    vector[treatments + arms + 1] state
      = unstandardise(standard_mean, standard_effect, sd[sd_of], rho, observed, precision,
                      study_arms, study, treatment, cell, ones, arm, first_arm, mean_prior_mean,
                      mean_prior_sd);
    vector[arms] each = link_log_odds(segment(state, treatments + 1, arms), link);
    vector[treatments] z = to_vector(normal_rng(zeros_vector(treatments), 1));
    vector[treatments] eta = sqrt(1 - rho) * (z - mean(z))
                             + sqrt(1 + (treatments - 1) * rho) * mean(z);
    mu = state[ : treatments];
    log_odds = marginal_log_odds(mu, sd[sd_of], link, approximate_risks);
    new_study_log_odds = link_log_odds(mu + sd[sd_of] .* eta, link);
    arm_log_odds = head(each, rho_is_free * arms);
    deviance = -2 * binomial_logit_lpmf(events | n, each);
  }
}
