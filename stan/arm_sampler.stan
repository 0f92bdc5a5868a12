// The arm-based model for any number of treatments, with every random effect sampled by NUTS.
// Arm a lies at mu[t] + sd[t] eta[a], and the etas of one study share the correlation rho.
functions {
  #include functions/families.stan
  #include functions/beta_margins.stan
  #include functions/effect_prior.stan
  #include functions/new_study.stan

  /** The sum of `values` within each study; `first_arm` ends with one past the last arm. */
  vector by_study(vector values, data vector ones, array[] int arm, array[] int first_arm) {
    return csr_matrix_times_vector(size(first_arm) - 1, rows(ones), ones, arm, first_arm, values);
  }

  /**
   * The coefficients, the arms' positions, and their log prior density with the Jacobian, as one vector.
   *
   * `standard_mean` and `standard_effect` would be exactly standard normal if each arm's
   * likelihood were normal, at `observed` with `precision`. That frees the sampler from the
   * funnels of both the centred and the non-centred form, and leaves the posterior unchanged.
   */
  vector unstandardise(vector standard_mean, vector standard_effect, vector sd, real rho,
                       data vector observed, data vector precision, data vector study_arms,
                       array[] int study, array[] int treatment, array[] int cell,
                       data vector ones, array[] int arm, array[] int first_arm,
                       data matrix terms, data matrix design, data vector prior_mean,
                       data matrix prior_precision) {
    int P = rows(standard_mean);
    int T = P %/% cols(terms);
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

    // Generalised least squares for the coefficients, which are ordered as in means.stan.
    matrix[K, T] b_table = to_matrix(append_row(b, 0)[cell], K, T);
    matrix[K, T] own = to_matrix(append_row(precision .* g / (1 - rho), 0)[cell], K, T);
    matrix[K, P] shared_by_term;
    matrix[P, P] direct = prior_precision;
    for (j in 1 : cols(terms)) {
      shared_by_term[ : , (j - 1) * T + 1 : j * T] = diag_pre_multiply(terms[ : , j], b_table);
      for (l in 1 : j) {
        row_vector[T] sums = (terms[ : , j] .* terms[ : , l])' * own;
        for (t in 1 : T) {
          direct[(j - 1) * T + t, (l - 1) * T + t] += sums[t];
        }
      }
    }
    matrix[P, K] weighted = diag_pre_multiply(h, shared_by_term)';
    matrix[P, P] root = cholesky_decompose(symmetrize_from_lower_tri(
                          direct - weighted * shared_by_term));
    vector[P] score = ((precision .* observed .* g)' * design)' / (1 - rho)
                      - weighted * by_study(b .* observed, ones, arm, first_arm)
                      + prior_precision * prior_mean;
    vector[P] beta = mdivide_right_tri_low((mdivide_left_tri_low(root, score) + standard_mean)',
                                           root)';

    vector[A] arm_mu = design * beta;
    vector[A] shrunk = b .* (observed - arm_mu);
    vector[A] noise = sqrt(g) .* standard_effect;
    vector[K] shared = h .* (by_study(shrunk, ones, arm, first_arm)
                             + by_study(noise, ones, arm, first_arm) ./ (1 + sqrt(widening)));
    vector[A] eta = shrunk + noise + g .* shared[study];

    real log_density = -0.5 * quad_form(prior_precision, beta - prior_mean)
                       - sum(log(diagonal(root)))
                       + 0.5 * (dot_product(k, square(by_study(eta, ones, arm, first_arm)))
                                - dot_self(eta) / (1 - rho) - (A - K) * log1m(rho)
                                + sum(log(widening ./ spread)) + sum(log(g)));
    return append_row(append_row(beta, arm_mu + arm_sd .* eta), log_density);
  }
}
data {
  #include functions/arm_data.stan

  // The SDs' prior: 1 uniform between the limits, 2 half-normal, 3 log-normal, 4 log-t.
  int<lower=1, upper=4> sd_prior;
  vector[2] sd_limits;
  vector[3] sd_shape; // its location, scale and degrees of freedom
  // The scale of the log ratio of two SDs, 0 if they are independent; and its degrees of freedom,
  // 0 if it is normal.
  vector<lower=0>[2] sd_ratio;
  int<lower=0, upper=1> rho_is_free;
  vector[2] rho_limits; // both equal to rho where it is fixed
  int<lower=0, upper=1> rho_is_fisher; // its prior: normal on atanh(rho), or else beta
  vector[2] rho_shape;
}
transformed data {
  int K = treatments;
  int tied = sds > 1 && sd_ratio[1] > 0;
  vector[arms] observed;
  vector[arms] precision;
  real constants = 0;
  vector[arms] ones = ones_vector(arms);
  array[arms] int arm = linspaced_int_array(arms, 1, arms);
  array[arms] int study;
  vector[studies] study_arms = to_vector(first_arm[2 : ]) - to_vector(first_arm[ : studies]);
  array[studies * K] int cell = rep_array(arms + 1, studies * K);
  matrix[arms, P] design = rep_matrix(0, arms, P);
  for (i in 1 : studies) {
    for (a in first_arm[i] : first_arm[i + 1] - 1) {
      array[5] real summary = arm_summary(y[a], n[a], family);
      observed[a] = summary[1];
      // An empty cell bounds its arm on one side only, so it says less than 0.5 would suggest.
      precision[a] = summary[2] * (1 - 0.7 * summary[5]) * bounded[treatment[a]];
      constants += summary[4];
      study[a] = i;
      cell[(treatment[a] - 1) * studies + i] = a;
      for (j in 1 : cols(terms)) {
        design[a, (j - 1) * K + treatment[a]] = terms[i, j];
      }
    }
  }
  real largest = sd_prior > 2 ? positive_infinity() : sd_limits[2];
}
parameters {
  vector<lower=sd_limits[1], upper=largest>[tied ? 1 : sds] typical_sd;
  vector[tied * K] standard_ratio;
  vector<lower=0>[tied && sd_ratio[2] > 0] ratio_precision;
  vector<lower=0, upper=1>[rho_is_free] rho_share;
  vector[P] standard_mean;
  vector[arms] standard_effect;
}
transformed parameters {
  real rho = rho_limits[1] + (rho_limits[2] - rho_limits[1]) * sum(rho_share);
  vector[K] sd = rows(typical_sd) == 1 ? rep_vector(typical_sd[1], K) : typical_sd;
  if (tied) {
    sd .*= exp(sd_ratio[1] / sqrt(2 * prod(ratio_precision))
               * (standard_ratio - mean(standard_ratio)));
  }
}
model {
  vector[P + arms + 1] state
    = unstandardise(standard_mean, standard_effect, sd, rho, observed, precision, study_arms, study,
                    treatment, cell, ones, arm, first_arm, terms, design, prior_mean,
                    prior_precision);
  target += state[P + arms + 1];
  target += sum(arms_log_likelihood(arm_canonical(segment(state, P + 1, arms), family), y, n, family));
  for (j in 1 : (heavy_effect[1] > 0) * cols(terms)) {
    target += heavy_tail([(K - 1) * variance(segment(state, (j - 1) * K + 1, K))]', K, heavy_effect);
  }
  standard_ratio ~ std_normal();
  if (rows(ratio_precision)) {
    ratio_precision ~ gamma(sd_ratio[2] / 2, sd_ratio[2] / 2);
  }
  if (sd_prior == 2) {
    typical_sd ~ normal(0, sd_shape[2]);
  } else if (sd_prior == 3) {
    typical_sd ~ lognormal(sd_shape[1], sd_shape[2]);
  } else if (sd_prior == 4) {
    target += student_t_lpdf(log(typical_sd) | sd_shape[3], sd_shape[1], sd_shape[2])
              - sum(log(typical_sd));
  }
  if (rho_is_free && rho_is_fisher) {
    target += normal_lpdf(atanh(rho) | rho_shape[1], rho_shape[2]) - log1m(square(rho));
  } else if (rho_is_free) {
    rho_share ~ beta(rho_shape[1], rho_shape[2]);
  }
}
generated quantities {
  matrix[settings, 3 * K - 1] measures; // as arm_quadrature prints them
  // For the DIC, which needs rho free.
  vector[rho_is_free * arms] each_mean;
  vector[rho_is_free * arms] each_canonical;
  real deviance;
  {
    vector[P + arms + 1] state
      = unstandardise(standard_mean, standard_effect, sd, rho, observed, precision, study_arms,
                      study, treatment, cell, ones, arm, first_arm, terms, design, prior_mean,
                      prior_precision);
    vector[arms] x = segment(state, P + 1, arms);
    vector[arms] canonical = arm_canonical(x, family);
    for (s in 1 : settings) {
      vector[K] mu = to_matrix(state[ : P], K, cols(terms)) * setting[s]';
      array[3, K] vector[1] point;
      for (t in 1 : K) {
        point[ : , t] = {[mu[t]]', [sd[t]]', [std_normal_rng()]'};
      }
      measures[s] = append_row(
        append_row(arm_marginal(mu, sd, family, approximate_risks), mu),
        to_vector(new_study_contrasts(point[1], point[2], rho, point[3], family,
                                      warps(point[1], point[2], 0))[ : , 1]))';
    }
    each_mean = head(arm_mean(x, family), rho_is_free * arms);
    each_canonical = head(canonical, rho_is_free * arms);
    deviance = -2 * (constants + sum(arms_log_likelihood(canonical, y, n, family)));
  }
}
