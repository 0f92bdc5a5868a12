// build: wide vectors
// The arm-based model, evaluated at given points for importance sampling. The SDs' prior is left to
// the caller. Points come in blocks that share a value of rho. For each block it prints, a line each:
//   with want_studies:   every study's log likelihood at each point, in fixed point;
//   always:              a whole number, then the log density less it, in fixed point;
//                        with want_moments, that density is divided by the proposal's;
//   with want_measures:  for each setting of the terms, in fixed point: every treatment's
//                        arm_marginal and mean, then the contrasts in a new study;
//   with want_moments:   for each group of points, the weighted means behind the DIC, study by
//                        study (see study_integral).
// With want_survey it takes only the SDs. The weights are then Laplace's, with the coefficients
// integrated out, and a second line has the standardised coefficients' centres and log spreads.
functions {
  #include functions/families.stan
  #include functions/beta_margins.stan
  #include functions/study.stan
  #include functions/means.stan
  #include functions/effect_prior.stan
  #include functions/new_study.stan

  /** Block g of `units`, as `count` vectors of B points. */
  array[] vector block_rows(array[] int units, int g, int count, int B, real unit) {
    array[count] vector[B] values;
    for (k in 1 : count) {
      values[k] = unit * to_vector(segment(units, ((g - 1) * count + k - 1) * B + 1, B));
    }
    return values;
  }

  /** x in units of 0.00001, as integers print several times faster. NaN becomes the least. */
  array[] int fixed_point(data array[] vector x) {
    int B = rows(x[1]);
    array[size(x) * B] int units;
    for (k in 1 : size(x)) {
      for (b in 1 : B) {
        units[(k - 1) * B + b] = x[k, b] > -2e4 ? to_int(1e5 * (x[k, b] < 2e4 ? x[k, b] : 2e4))
                                 : -2000000000;
      }
    }
    return units;
  }

  /** Print a whole number near the largest log weight, then the log weights less it. */
  void print_weights(data vector log_weight) {
    print(append_array({to_int(max(log_weight))},
                       fixed_point({log_weight - trunc(max(log_weight))})));
  }
}
data {
  #include functions/arm_data.stan

  int<lower=0, upper=1> beta_margins;
  int<lower=0, upper=1> want_measures;
  int<lower=0, upper=1> want_moments;
  int<lower=0, upper=1> want_studies;
  int<lower=0, upper=1> want_survey;

  int<lower=1> blocks;
  int<lower=1> B; // points in a block
  int<lower=1, upper=B> G; // points in a group
  vector<lower=-1, upper=1>[blocks] rho;
  // Reading digits takes longer than computing with them, so points come as short integers.
  array[blocks * sds * B] int sd_units; // of 1e-6, by block, then SD
  array[want_survey ? 0 : blocks * P * B] int mean_units; // of 1e-4; standardised
  array[want_moments ? blocks * B : 0] int log_q_units; // of 1e-4; the proposal's log density

  // Each study is integrated by one of the lattice rules, from shift (start + i stride) % pool.
  int<lower=1> rules;
  array[rules] int<lower=1> dimensions;
  array[rules] int<lower=1> nodes;
  array[rules] int<lower=1> generator;
  vector<lower=0>[rules] scale;
  array[studies] int<lower=1, upper=rules> rule_of;
  int<lower=B> pool;
  array[blocks] int<lower=0> start;
  array[blocks] int<lower=0> stride;
}
transformed data {
  int K = treatments;
  array[K] int every = linspaced_int_array(K, 1, K);
  array[K] int sd_of = sds == 1 ? ones_int_array(K) : every;
  array[arms, 7] real arm;
  vector[K] risks = zeros_vector(K);
  vector[K] non_risks = zeros_vector(K);
  for (a in 1 : arms) {
    arm[a] = append_array({y[a], n[a]}, arm_summary(y[a], n[a], family));
    risks[treatment[a]] += inv_logit(arm[a, 3]);
    non_risks[treatment[a]] += inv_logit(-arm[a, 3]);
  }

  // The shifts are a shuffled lattice, so that their errors cancel over the whole pool.
  array[K] vector[pool + B] shifts;
  {
    array[pool] int order = sort_indices_asc(uniform_rng(zeros_vector(pool), 1));
    array[K] real origin = uniform_rng(rep_vector(0.001, K), 0.999);
    for (p in 1 : pool + B) {
      int index = order[(p - 1) % pool + 1];
      shifts[1, p] = (index - 1 + origin[1]) / pool;
      for (t in 2 : K) {
        index = index * 275 % pool;
        shifts[t, p] = (index + origin[t]) / pool;
      }
    }
  }
  array[want_measures ? K : 0] vector[pool + B] normals = inv_Phi(shifts[ : want_measures * K]);
  array[rules + 1] int first_row = rep_array(1, rules + 1);
  for (r in 1 : rules) {
    first_row[r + 1] = first_row[r] + (1 - want_survey) * nodes[r] * (dimensions[r] + 1);
  }
  array[first_row[rules + 1] - 1] vector[pool + B] rule;
  for (r in 1 : (1 - want_survey) * rules) {
    rule[first_row[r] : first_row[r + 1] - 1]
      = lattice_rule(dimensions[r], nodes[r], generator[r], scale[r], shifts);
  }

  for (g in 1 : blocks) {
    array[K] vector[B] sd = block_rows(sd_units, g, sds, B, 1e-6)[sd_of];
    array[P] vector[B] origin = rep_array(zeros_vector(B), P);
    array[P * (P + 1)] vector[B] rough = means_step(origin, sd, rho[g], arm, treatment, first_arm, terms,
                                                 family, bounded, prior_mean,
                                                 prior_precision, 1).1;
    vector[B] log_weight;
    if (want_survey) {
      // Beta margins are surveyed as normal ones of about the same SDs and marginal risks.
      for (t in 1 : beta_margins * K) {
        sd[t] = beta_logit_sd(log(risks[t] / non_risks[t]), sd[t]);
      }
      array[P] vector[B] best = unstandardised(rough, origin);
      array[P * (P + 1)] vector[B] change;
      vector[B] reach = 2 + hypot(sd[1], rho[g] * sd[K]);
      for (iteration in 1 : 10) {
        (change, log_weight) = means_step(best, sd, rho[g], arm, treatment, first_arm, terms, family,
                                          bounded, prior_mean, prior_precision, 0);
        array[P] vector[B] move = unstandardised(change, origin);
        array[P] vector[B] e = standardised(change, origin);
        vector[B] distance = zeros_vector(B);
        vector[B] travel = zeros_vector(B);
        for (p in 1 : P) {
          distance += square(e[p]);
          travel += square(move[p] ./ reach);
        }
        for (p in 1 : P) {
          best[p] += move[p] ./ sqrt(1 + travel);
        }
        log_weight += fmin(distance / 2, 1) + log_volume(change, P);
        // SDs that are far less likely than the best, whatever their steps may gain, can be left.
        if (max(fmin(distance - 0.5, log_weight + distance - max(log_weight) + 30 + studies)) < 0) {
          break;
        }
      }
      for (t in 1 : beta_margins * K) {
        best[t] = arm_marginal(best[t], sd[t], family, 0);
      }
      array[P] vector[B] log_spread;
      for (p in 1 : P) {
        log_spread[p] = log(change[cell(p, p, P)] ./ rough[cell(p, p, P)]);
      }
      for (b in 1 : B) {
        log_weight[b] = abs(log_weight[b]) < 1e9 ? log_weight[b] : -1e9;
      }
      print_weights(log_weight);
      print(fixed_point(append_array(standardised(rough, best), log_spread)));
      continue;
    }

    array[P] vector[B] beta = unstandardised(rough, block_rows(mean_units, g, P, B, 1e-4));
    log_weight = log_volume(rough, P) + log_prior(beta, prior_mean, prior_precision);
    for (j in 1 : (heavy_effect[1] > 0) * cols(terms)) {
      array[K] vector[B] own = segment(beta, (j - 1) * K + 1, K);
      log_weight += heavy_tail(sum_of_products(own, own, K) - square(sum_of(own, K)) / K, K,
                               heavy_effect);
    }
    if (want_moments) {
      log_weight -= block_rows(log_q_units, g, 1, B, 1e-4)[1];
    }
    matrix[B, want_moments ? studies + 3 * arms : 0] means;
    array[want_studies ? studies : 0] vector[B] by_study;
    vector[B] all_means = zeros_vector(B);
    // Without covariates, every study of a treatment has the same warp.
    int shared = beta_margins && P == K;
    array[K] matrix[shared * warp_rows(), shared * B] warp = warps(beta[ : K], sd, shared);
    for (i in 1 : studies) {
      int r = rule_of[i];
      int m = dimensions[r];
      array[m] int t = segment(treatment, first_arm[i], m);
      array[m] vector[B] mu = arm_means(beta, t, terms[i]);
      array[want_moments ? 2 + 3 * m : 1] vector[B] integral
        = study_integral(mu, sd[t], rho[g], segment(arm, first_arm[i], m), family,
                         P == K ? warp[t] : warps(mu, sd[t], beta_margins), rule, first_row[r],
                         nodes[r], (start[g] + i * stride[g]) % pool + 1, want_moments);
      log_weight += integral[1];
      for (s in 2 : size(integral)) {
        means[ : , s == 2 ? i : studies + 3 * first_arm[i] + s - 5] = integral[s];
        all_means += integral[s];
      }
      if (want_studies) {
        by_study[i] = integral[1];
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
      print(fixed_point(by_study));
    }
    print_weights(log_weight);
    if (want_measures) {
      array[settings * (3 * K - 1)] vector[B] measures;
      for (s in 1 : settings) {
        int at = (s - 1) * (3 * K - 1);
        array[K] vector[B] mu = arm_means(beta, every, setting[s]);
        for (t in 1 : K) {
          measures[at + t] = beta_margins ? mu[t]
                             : arm_marginal(mu[t], sd[t], family, approximate_risks);
        }
        measures[at + K + 1 : at + 2 * K] = mu;
        measures[at + 2 * K + 1 : at + 3 * K - 1]
          = new_study_contrasts(mu, sd, rho[g], normals[ : , start[g] + 1 : start[g] + B], family,
                                P == K ? warp : warps(mu, sd, beta_margins));
      }
      print(fixed_point(measures));
    }
    if (want_moments) {
      matrix[cols(means), B %/% G] by_group;
      for (j in 1 : B %/% G) {
        by_group[ : , j] = (softmax(segment(log_weight, (j - 1) * G + 1, G))'
                            * block(means, (j - 1) * G + 1, 1, G, cols(means)))';
      }
      print(to_vector(by_group));
    }
  }
}
