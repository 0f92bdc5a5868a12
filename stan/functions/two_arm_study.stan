// The likelihood of one two-arm study, with its two random effects integrated out.
// Needs links.stan. Arm 1 is the control. Every vector runs over parameter points, so that the
// arithmetic is vectorised. With z standard normal, the study's arms lie at
//   x1 = mu[1] + factor[1] z1,    x2 = mu[2] + factor[2] z1 + factor[3] z2.

/** The Cholesky factor of the between-study covariance, as in the formula above. */
array[] vector between_study_factor(vector sd_control, vector sd_treated, real rho) {
  return {sd_control, rho * sd_treated, sqrt(1 - square(rho)) * sd_treated};
}

/**
 * A normal approximation to z given the study's counts, by Newton's method.
 * Returns {m1, m2, a, b, c}, for z1 = m1 + a e1 and z2 = m2 + b e1 + c e2.
 */
array[] vector study_approximation(array[] vector mu, array[] vector factor,
                                   array[] int events, array[] int n, int link) {
  int B = rows(mu[1]);
  array[2] vector[B] x;
  array[2] vector[B] weight;
  array[2] vector[B] pull;
  array[2] vector[B] z;
  vector[B] h12;
  vector[B] h22;
  vector[B] variance1;
  for (k in 1 : 2) {
    tuple(real, real) observed = arm_summary(events[k], n[k], link);
    x[k] = rep_vector(observed.1, B);
    weight[k] = rep_vector(observed.2, B);
    pull[k] = observed.2 * (observed.1 - mu[k]);
  }
  for (iteration in 1 : 40) {
    h22 = 1 + weight[2] .* factor[3] .* factor[3];
    h12 = weight[2] .* factor[2] .* factor[3];
    variance1 = 1 / (1 + weight[1] .* factor[1] .* factor[1]
                     + weight[2] .* factor[2] .* factor[2] ./ h22);
    z[1] = variance1 .* (factor[1] .* pull[1] + factor[2] .* pull[2] ./ h22);
    z[2] = (factor[3] .* pull[2] - h12 .* z[1]) ./ h22;
    array[2] vector[B] moved = {mu[1] + factor[1] .* z[1],
                                mu[2] + factor[2] .* z[1] + factor[3] .* z[2]};
    // The mode need only be near: a poor one adds noise to the integral, never bias.
    if (iteration > 1 && max(weight[1] .* square(moved[1] - x[1])
                             + weight[2] .* square(moved[2] - x[2])) < 0.1) {
      break;
    }
    for (k in 1 : 2) {
      vector[B] stride = moved[k] - x[k];
      x[k] += stride ./ sqrt(1 + stride .* stride / 9);
      if (min(x[k]) < -30 || max(x[k]) > 30) {
        x[k] = fmin(fmax(x[k], -30), 30);
      }
      (pull[k], weight[k]) = arm_derivatives(x[k], events[k], n[k], link);
      pull[k] += weight[k] .* (x[k] - mu[k]);
    }
  }
  vector[B] a = sqrt(variance1);
  vector[B] b = -a .* h12 ./ h22;
  vector[B] c = 1 / sqrt(h22);
  // With few events the density is skewed, so move from its mode most of the way to its mean.
  vector[B] a1 = factor[1] .* a;
  vector[B] a2 = factor[2] .* a + factor[3] .* b;
  vector[B] c2 = factor[3] .* c;
  vector[B] skew1 = 0.35 * (2 * events[1] - n[1]) / (n[1] + 1.0) * weight[1] .* a1 .* a1;
  vector[B] skew2 = 0.35 * (2 * events[2] - n[2]) / (n[2] + 1.0) * weight[2]
                    .* (a2 .* a2 + c2 .* c2);
  vector[B] e1 = a1 .* skew1 + a2 .* skew2;
  vector[B] e2 = c2 .* skew2;
  e1 ./= sqrt(1 + e1 .* e1 / 4);
  e2 ./= sqrt(1 + e2 .* e2 / 4);
  return {z[1] + a .* e1, z[2] + b .* e1 + c .* e2, a, b, c};
}

/** The log density of the counts and z, less constants, at the centre of that approximation. */
vector log_joint_at_centre(array[] vector around, array[] vector mu, array[] vector factor,
                           array[] int events, array[] int n, int link) {
  array[2] vector[rows(mu[1])] x = {mu[1] + factor[1] .* around[1],
                                    mu[2] + factor[2] .* around[1] + factor[3] .* around[2]};
  return arm_log_likelihood(x[1], events[1], n[1], link)
         + arm_log_likelihood(x[2], events[2], n[2], link)
         - 0.5 * (around[1] .* around[1] + around[2] .* around[2]);
}

/**
 * Nodes of a Fibonacci lattice rule for the plane, under each of the `shifts` (2 by P, uniform).
 * Element [q] holds node q's two coordinates, which are logistic, and its log weight.
 */
array[,] vector lattice_rule(data int nodes, array[] vector shifts) {
  int P = rows(shifts[1]);
  int generator = to_int(round(nodes * (sqrt(5) - 1) / 2));
  real scale = 1.15; // the least noisy for a normal integrand, with tails to spare for others
  array[nodes, 3] vector[P] rule;
  for (q in 1 : nodes) {
    rule[q, 3] = rep_vector(log(square(scale) / nodes), P);
    for (k in 1 : 2) {
      vector[P] u = shifts[k] + (k == 1 ? q : q * generator) * 1.0 / nodes;
      u -= floor(u);
      vector[P] log_u = log(u);
      vector[P] log_rest = log(1 - u);
      rule[q, k] = scale * (log_u - log_rest);
      rule[q, 3] -= log_u + log_rest;
    }
  }
  return rule;
}

/**
 * Integrate the random effects out over `nodes` rows of `rule`, point b taking shift `first` + b - 1.
 * A randomly shifted lattice is unbiased however few its nodes, so its error is part of the
 * Monte Carlo error that the caller measures.
 *
 * Returns the log likelihood. With `moments`, seven posterior means
 * follow: of the log likelihood given the effects, then for each arm of d, e and d e, where d and
 * e are the risk and its logit less their observed values.
 */
array[] vector study_integral(array[] vector mu, array[] vector factor, array[] int events,
                              array[] int n, int link, array[,] vector rule, int first_node,
                              int nodes, int first, int moments) {
  int B = rows(mu[1]);
  int last = first + B - 1;
  array[5] vector[B] around = study_approximation(mu, factor, events, n, link);
  vector[B] peak = log_joint_at_centre(around, mu, factor, events, n, link);
  array[2] vector[B] x;
  array[moments ? 8 : 1] vector[B] sums = rep_array(zeros_vector(B), moments ? 8 : 1);
  vector[B] z1;
  vector[B] z2;
  vector[B] fit;
  vector[B] weight;
  for (q in first_node : first_node + nodes - 1) {
    z1 = around[1] + around[3] .* rule[q, 1, first : last];
    z2 = around[2] + around[4] .* rule[q, 1, first : last] + around[5] .* rule[q, 2, first : last];
    x[1] = mu[1] + factor[1] .* z1;
    x[2] = mu[2] + factor[2] .* z1 + factor[3] .* z2;
    fit = arm_log_likelihood(x[1], events[1], n[1], link)
          + arm_log_likelihood(x[2], events[2], n[2], link);
    weight = exp(fit - 0.5 * (z1 .* z1 + z2 .* z2) - peak + rule[q, 3, first : last]);
    sums[1] += weight;
    if (moments) {
      sums[2] += weight .* fit;
      for (k in 1 : 2) {
        real observed = (events[k] + 0.5) / (n[k] + 1.0);
        vector[B] d = weight .* (link_risk(x[k], link) - observed);
        vector[B] e = link_log_odds(x[k], link) - logit(observed);
        sums[3 * k] += d;
        sums[3 * k + 1] += weight .* e;
        sums[3 * k + 2] += d .* e;
      }
    }
  }
  real coefficients = lchoose(n[1], events[1]) + lchoose(n[2], events[2]);
  for (m in 2 : size(sums)) {
    sums[m] = sums[m] ./ sums[1] + (m == 2 ? coefficients : 0);
  }
  sums[1] = coefficients + peak + log(sums[1] .* around[3] .* around[5] / (2 * pi()));
  return sums;
}
