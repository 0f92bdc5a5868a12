// build: wide vectors
// The arm-based model for two treatments, evaluated at given points for importance sampling.
// Points come in blocks that share a value of rho. For each block it prints, a line each:
//   with want_studies:   every study's log likelihood at each point, in fixed point;
//   always:              a whole number, then the log posterior density less it, in fixed point;
//                        with want_moments, that density is divided by the proposal's;
//   with want_measures:  each arm's marginal log odds, mu_t - mu_c and the log odds ratio in a
//                        new study, in fixed point;
//   with want_moments:   the weighted sums behind the DIC, seven a study (see study_integral).
// With want_survey it takes only the SDs. The weights are then Laplace's, with the means integrated
// out, and a second line has the standardised means' two centres and two log spreads.
functions {
  #include functions/links.stan
  #include functions/marginal_risk.stan
  #include functions/two_arm_study.stan
  #include functions/two_arm_means.stan

  /** A column for each of the measures listed above. */
  matrix two_arm_measures(array[] vector mu, vector sd_c, vector sd_t, real rho,
                          array[] vector normal, int link, int approximate) {
    vector[rows(sd_c)] tau = sqrt(square(sd_t - sd_c) + 2 * (1 - rho) * sd_c .* sd_t);
    vector[rows(sd_c)] contrast = mu[2] - mu[1] + tau .* normal[1];
    vector[rows(sd_c)] control = mu[1] + sd_c ./ tau .* ((rho * sd_t - sd_c) .* normal[1]
                                 + sqrt(1 - square(rho)) * sd_t .* normal[2]);
    return append_col(append_col(marginal_log_odds(mu[1], sd_c, link, approximate),
                                 marginal_log_odds(mu[2], sd_t, link, approximate)),
                      append_col(mu[2] - mu[1], link_log_odds(control + contrast, link)
                                                - link_log_odds(control, link)));
  }

  /** Block g of `units`, as `count` vectors of B points. */
  array[] vector block_rows(array[] int units, int g, int count, int B, real unit) {
    array[count] vector[B] values;
    for (k in 1 : count) {
      values[k] = unit * to_vector(segment(units, ((g - 1) * count + k - 1) * B + 1, B));
    }
    return values;
  }

  /** x in units of 0.00001, as integers print several times faster. NaN becomes the least. */
  array[] int fixed_point(data vector x) {
    array[rows(x)] int units;
    for (i in 1 : rows(x)) {
      units[i] = x[i] > -2e4 ? to_int(1e5 * (x[i] < 2e4 ? x[i] : 2e4)) : -2000000000;
    }
    return units;
  }

  /** Print a whole number near the largest log weight, then the log weights less it. */
  void print_weights(data vector log_weight) {
    print(append_array({to_int(max(log_weight))},
                       fixed_point(log_weight - trunc(max(log_weight)))));
  }
}
data {
  int<lower=1> studies;
  array[studies, 2] int<lower=0> events; // control, then treated
  array[studies, 2] int<lower=0> n; // 0 for an absent arm
  array[2] int<lower=0, upper=1> bounded; // has both events and non-events somewhere
  int<lower=1, upper=3> link;
  int<lower=0, upper=1> approximate_risks;
  real mean_prior_mean;
  real<lower=0> mean_prior_sd;
  real<lower=0> sd_prior_precision; // of a half-normal; 0 for a uniform
  int<lower=1, upper=2> sds; // 1 if the arms share an SD

  int<lower=0, upper=1> want_measures;
  int<lower=0, upper=1> want_moments;
  int<lower=0, upper=1> want_studies;
  int<lower=0, upper=1> want_survey;

  int<lower=1> blocks;
  int<lower=1> B; // points in a block
  vector<lower=-1, upper=1>[blocks] rho;
  // Reading digits takes longer than computing with them, so points come as short integers.
  array[blocks * sds * B] int sd_units; // of 1e-6, by block, then SD
  array[want_survey ? 0 : blocks * 2 * B] int mean_units; // of 1e-4; standardised
  array[want_moments ? blocks * B : 0] int log_q_units; // of 1e-4; the proposal's log density

  // Each study is integrated by one of the lattice rules, from shift (start + i stride) % P.
  int<lower=1> rules;
  array[rules] int<lower=1> nodes;
  array[studies] int<lower=1, upper=rules> rule_of;
  int<lower=B> P;
  array[blocks] int<lower=0> start;
  array[blocks] int<lower=0> stride;
}
transformed data {
  // The shifts are a shuffled lattice, so that their errors cancel over the whole pool.
  array[2] vector[P + B] shifts;
  array[2] vector[P + B] normals;
  {
    array[P] int order = sort_indices_asc(uniform_rng(zeros_vector(P), 1));
    array[2] real origin = uniform_rng([0.001, 0.001], 0.999);
    for (p in 1 : P + B) {
      int index = order[(p - 1) % P + 1];
      shifts[1, p] = (index - 1 + origin[1]) / P;
      shifts[2, p] = (index * 275 % P + origin[2]) / P;
    }
    normals = inv_Phi(shifts);
  }
  array[rules + 1] int first_node = cumulative_sum(append_array({1}, nodes));
  array[sum(nodes), 3] vector[P + B] node;
  for (r in 1 : rules) {
    node[first_node[r] : first_node[r + 1] - 1] = lattice_rule(nodes[r], shifts);
  }

  for (g in 1 : blocks) {
    array[sds] vector[B] sd = block_rows(sd_units, g, sds, B, 1e-6);
    array[3] vector[B] factor = between_study_factor(sd[1], sd[sds], rho[g]);
    array[5] vector[B] rough = least_squares_means(factor, events, n, bounded, link,
                                                   mean_prior_mean, mean_prior_sd);
    vector[B] log_weight = want_moments ? -block_rows(log_q_units, g, 1, B, 1e-4)[1]
                           : zeros_vector(B);
    for (k in 1 : sds) {
      log_weight -= 0.5 * sd_prior_precision * square(sd[k]);
    }
    if (want_survey) {
      array[6] vector[B] best = newton_means(rough, factor, events, n, link, mean_prior_mean,
                                             mean_prior_sd);
      vector[B] centre = (best[1] - rough[1]) ./ rough[3];
      log_weight += best[6];
      for (b in 1 : B) {
        log_weight[b] = abs(log_weight[b]) < 1e9 ? log_weight[b] : -1e9;
      }
      print_weights(log_weight);
      print(fixed_point(append_row(
        append_row(centre, (best[2] - rough[2] - rough[4] .* centre) ./ rough[5]),
        log(append_row(best[3] ./ rough[3], best[5] ./ rough[5])))));
      continue;
    }

    array[2] vector[B] e = block_rows(mean_units, g, 2, B, 1e-4);
    array[2] vector[B] mu = {rough[1] + rough[3] .* e[1],
                             rough[2] + rough[4] .* e[1] + rough[5] .* e[2]};
    log_weight += log(rough[3] .* rough[5]);
    for (k in 1 : 2) {
      log_weight -= 0.5 * square((mu[k] - mean_prior_mean) / mean_prior_sd);
    }
    matrix[B, want_moments ? 7 * studies : 0] means;
    matrix[B, want_studies ? studies : 0] by_study;
    vector[B] all_means = zeros_vector(B);
    for (i in 1 : studies) {
      int r = rule_of[i];
      array[want_moments ? 8 : 1] vector[B] integral
        = study_integral(mu, factor, events[i], n[i], link, node, first_node[r], nodes[r],
                         (start[g] + i * stride[g]) % P + 1, want_moments);
      log_weight += integral[1];
      for (m in 2 : size(integral)) {
        means[ : , 7 * (i - 1) + m - 1] = integral[m];
        all_means += integral[m];
      }
      if (want_studies) {
        by_study[ : , i] = integral[1];
      }
    }
    // Only a point of no plausibility at all overflows.
    for (b in 1 : B) {
      if (!(abs(log_weight[b]) < 1e9) || !(abs(all_means[b]) < 1e100)) {
        log_weight[b] = -1e9;
        means[b] = zeros_row_vector(cols(means));
      }
    }

    if (want_studies) {
      print(fixed_point(to_vector(by_study)));
    }
    print_weights(log_weight);
    if (want_measures) {
      print(fixed_point(to_vector(two_arm_measures(mu, sd[1], sd[sds], rho[g],
                                                   normals[ : , start[g] + 1 : start[g] + B], link,
                                                   approximate_risks))));
    }
    if (want_moments) {
      print(exp(log_weight - trunc(max(log_weight)))' * means);
    }
  }
}
