// The likelihood of one study, with its random effects integrated out. Needs families.stan
// and beta_margins.stan.
// Arm j lies at x[j] = mu[j] + sd[j] eta[j]; the etas are standard normal, with correlation rho.
// Every vector runs over parameter points, so that the arithmetic is vectorised.
// `arm` has a row for each arm: its y and n, then its arm_summary.
// Arrays of vectors have one index, since Stan copies a vector that it reaches through two.

// Sums over arms are recursive, which spares Stan's costly assignments.
vector sum_of(array[] vector a, int j) {
  if (j == 1) {
    return a[1];
  }
  if (j == 2) {
    return a[1] + a[2];
  }
  return sum_of(a, j - 1) + a[j];
}

vector sum_of_products(array[] vector a, array[] vector b, int j) {
  if (j == 1) {
    return a[1] .* b[1];
  }
  return sum_of_products(a, b, j - 1) + a[j] .* b[j];
}

vector distance_moved(array[] vector x, array[] vector weight, array[] vector mu,
                      array[] vector sd, array[] vector eta, int j) {
  if (j == 1) {
    return weight[1] .* square(mu[1] + sd[1] .* eta[1] - x[1]);
  }
  return distance_moved(x, weight, mu, sd, eta, j - 1)
         + weight[j] .* square(mu[j] + sd[j] .* eta[j] - x[j]);
}

/** The etas of m arms have the precision matrix I / (1 - rho) - coupling 1 1'. */
real coupling(real rho, int m) {
  return rho / (1 - rho) / (1 + (m - 1) * rho);
}

/**
 * If each x[j] is observed with precision weight[j], the etas have the covariance
 * diag(g) + h g g'. Returns g, and then h.
 */
array[] vector effect_covariance(array[] vector weight, array[] vector sd, real rho) {
  int m = size(sd);
  real k = coupling(rho, m);
  array[m + 1] vector[rows(sd[1])] g;
  for (j in 1 : m) {
    g[j] = 1 / (1 / (1 - rho) + weight[j] .* sd[j] .* sd[j]);
  }
  g[m + 1] = k / (1 - k * sum_of(g, m));
  return g;
}

/** By Newton's method: the etas' mode given the study's data, and the arms' weights about it. */
tuple(array[] vector, array[] vector) study_mode(array[] vector mu, array[] vector sd, real rho,
                                                 array[,] real arm, int family, array[] matrix warp) {
  int m = size(mu);
  int B = rows(mu[1]);
  real k = coupling(rho, m);
  array[m] vector[B] x;
  array[m] vector[B] g;
  array[m] vector[B] eta;
  array[m] vector[B] weight;
  array[m] vector[B] pull;
  int is_warped = rows(warp[1]) > 0;
  array[m * is_warped] vector[B] steepness = rep_array(ones_vector(B), m * is_warped);
  vector[B] shared;
  vector[B] stride;
  for (j in 1 : m) {
    x[j] = rep_vector(arm[j, 3], B);
    weight[j] = rep_vector(arm[j, 4], B);
    pull[j] = arm[j, 4] * (arm[j, 3] - mu[j]) .* sd[j];
  }
  for (iteration in 1 : 40) {
    for (j in 1 : m) {
      g[j] = 1 / (1 / (1 - rho) + weight[j] .* sd[j] .* sd[j]);
    }
    shared = k * sum_of_products(g, pull, m) ./ (1 - k * sum_of(g, m));
    for (j in 1 : m) {
      eta[j] = g[j] .* (pull[j] + shared);
    }
    // The mode need only be near: a poor one adds noise to the integral, never bias.
    if (is_quadratic(family) || iteration == 40
        || (iteration > 1 && max(distance_moved(x, weight, mu, sd, eta, m)) < 1.5
            && (!is_warped || max(distance_moved(x, steepness, mu, sd, eta, m)) < 4))) {
      break;
    }
    for (j in 1 : m) {
      stride = mu[j] + sd[j] .* eta[j] - x[j];
      if (is_warped) {
        // Steps are limited on the logit's scale, lest they leap from one flat tail to the other.
        x[j] += stride ./ sqrt(1 + stride .* stride .* fmax(steepness[j], 1) / 4);
        vector[B] at = warped(x[j], warp[j]);
        vector[B] slope = (warped(x[j] + 1e-4, warp[j]) - at) / 1e-4;
        (stride, weight[j]) = arm_derivatives(fmin(fmax(at, -30), 30), arm[j, 1], arm[j, 2], family);
        stride .*= slope;
        steepness[j] = square(slope);
        weight[j] .*= steepness[j];
      } else {
        x[j] += stride ./ sqrt(1 + stride .* stride / 9);
        if (min(x[j]) < -30 || max(x[j]) > 30) {
          x[j] = fmin(fmax(x[j], -30), 30);
        }
        (stride, weight[j]) = arm_derivatives(x[j], arm[j, 1], arm[j, 2], family);
      }
      pull[j] = (stride + weight[j] .* (x[j] - mu[j])) .* sd[j];
    }
  }
  // An empty or full arm is a wall on one side and flat on the other. Under a large SD its
  // curvature at the mode is far too great, so it gives way to that of a normal cut off there.
  for (j in 1 : m) {
    if (arm[j, 7] > 0) {
      // The other arms hold it, unless all can move away from their walls together.
      int loose = min(arm[ : , 7]) > 0 && (rho > 0) == (min(arm[ : , 5]) * max(arm[ : , 5]) > 0);
      stride = (2.5 * square(eta[j] / (1 - rho) - k * sum_of(eta, m))
                + 4 * (loose ? 1.0 / m : 1 / (1 - rho) - k)) ./ square(sd[j]);
      weight[j] .*= stride ./ (stride + weight[j]);
    }
  }
  return (eta, weight);
}

/**
 * A normal approximation to the arms' positions given the study's data. With e standard normal,
 *   x[j] = centre[j] + d[j],    d[j] = own[j] e[j] + lean[j] (sum over k < j of d[k] / sd[k]).
 * Returns m vectors each of centre, own, lean, weight and pull, which is the slope of the log prior
 * in mu at the centre; and last, Laplace's log likelihood less the arms' own terms.
 */
array[] vector study_approximation(array[] vector mu, array[] vector sd, real rho,
                                   array[,] real arm, int family, array[] matrix warp) {
  int m = size(mu);
  int B = rows(mu[1]);
  tuple(array[m] vector[B], array[m] vector[B]) mode
    = study_mode(mu, sd, rho, arm, family, warp);
  array[m + 1] vector[B] g = effect_covariance(mode.2, sd, rho);
  array[5 * m + 1] vector[B] around;
  array[m] vector[B] e;
  array[m] vector[B] eta;
  vector[B] k = rep_vector(coupling(rho, m), B);
  vector[B] carried = zeros_vector(B);
  vector[B] volume = rep_vector(inv_sqrt((1 - rho) ^ (m - 1) * (1 + (m - 1) * rho)), B);
  vector[B] variance;
  vector[B] skew;
  // With few events the density is skewed, so move from its mode most of the way to its mean.
  for (back in 0 : m - 1) {
    int j = m - back;
    variance = g[j] ./ (1 - k .* g[j]);
    skew = carried + 0.35 * arm[j, 5] * mode.2[j] .* sd[j] .* sd[j] .* sd[j] .* g[j]
                     .* (1 + g[m + 1] .* g[j]);
    around[m + j] = sqrt(variance) .* sd[j];
    e[j] = variance .* skew ./ sqrt(1 + variance .* skew .* skew / 4);
    volume .*= sqrt(variance);
    if (j > 1) {
      around[2 * m + j] = k .* variance .* sd[j];
      carried += k .* variance .* skew;
      k += k .* k .* variance;
    }
  }
  for (j in 1 : m) {
    if (j > 1) {
      e[j] += around[2 * m + j] ./ sd[j] .* sum_of(e, j - 1);
    }
    eta[j] = mode.1[j] + e[j];
  }
  carried = coupling(rho, m) * sum_of(eta, m);
  for (j in 1 : m) {
    e[j] = eta[j] / (1 - rho) - carried;
    around[j] = mu[j] + sd[j] .* eta[j];
    around[3 * m + j] = mode.2[j];
    around[4 * m + j] = e[j] ./ sd[j];
  }
  around[5 * m + 1] = log(volume) - 0.5 * sum_of_products(e, eta, m);
  return around;
}

/** The log likelihood, less its constants, of the first j arms, which lie at x. */
vector study_fit(array[] vector x, array[,] real arm, int family, int j) {
  if (j == 1) {
    return arm_log_likelihood(x[1], arm[1, 1], arm[1, 2], family);
  }
  return study_fit(x, arm, family, j - 1) + arm_log_likelihood(x[j], arm[j, 1], arm[j, 2], family);
}

/** Their log prior density less that of the approximation, relative to its centre. */
vector prior_excess(array[] vector x, array[] vector around, int j) {
  int m = size(x);
  if (j == 1) {
    return (x[1] - around[1]) .* (0.5 * around[3 * m + 1] .* (x[1] - around[1]) - around[4 * m + 1]);
  }
  return prior_excess(x, around, j - 1)
         + (x[j] - around[j]) .* (0.5 * around[3 * m + j] .* (x[j] - around[j]) - around[4 * m + j]);
}

/**
 * A Korobov lattice rule in m dimensions under each of the `shifts`, which are uniform.
 * Each node has m rows of coordinates, then one of its log weight under a standard normal.
 * The coordinates are logistic with this `scale`, or normal if it is 0.
 */
array[] vector lattice_rule(int m, int nodes, int generator, real scale, array[] vector shifts) {
  int P = rows(shifts[1]);
  array[nodes * (m + 1)] vector[P] rule;
  for (q in 1 : nodes) {
    int at = (q - 1) * (m + 1);
    int place = q;
    rule[at + m + 1] = rep_vector(-log(nodes), P);
    for (j in 1 : m) {
      vector[P] u = shifts[j] + place * 1.0 / nodes;
      u -= floor(u);
      if (scale == 0) {
        rule[at + j] = inv_Phi(u);
      } else {
        vector[P] log_u = log(u);
        vector[P] log_rest = log(1 - u);
        rule[at + j] = scale * (log_u - log_rest);
        rule[at + m + 1] += log(scale / sqrt(2 * pi())) - log_u - log_rest
                            - square(rule[at + j]) / 2;
      }
      place = place * generator % nodes;
    }
  }
  return rule;
}

/**
 * Integrate the random effects out over `nodes` nodes, which follow one another in `rule` from
 * `first_row`. Point b takes shift `first` + b - 1. A randomly shifted lattice is unbiased however
 * few its nodes, so its error is part of the Monte Carlo error that the caller measures.
 *
 * Returns the log likelihood. With `moments`, posterior means follow: of the log likelihood given
 * the effects, then for each arm of a, c and a c, where a and c are arm_mean and arm_canonical less
 * their values at the arm's rough position.
 */
array[] vector study_integral(array[] vector mu, array[] vector sd, real rho, array[,] real arm,
                              int family, array[] matrix warp, array[] vector rule, int first_row,
                              int nodes, int first, int moments) {
  int m = size(mu);
  int B = rows(mu[1]);
  int last = first + B - 1;
  int S = moments ? 2 + 3 * m : 1;
  array[5 * m + 1] vector[B] around = study_approximation(mu, sd, rho, arm, family, warp);
  vector[B] peak = rows(warp[1]) ? study_fit(all_warped(around[ : m], warp), arm, family, m)
                   : study_fit(around, arm, family, m);
  array[S] vector[B] sums = rep_array(zeros_vector(B), S);
  vector[m * moments] rough_mean = arm_mean(to_vector(arm[ : m * moments, 3]), family);
  vector[m * moments] rough_canonical = arm_canonical(to_vector(arm[ : m * moments, 3]), family);
  vector[B] first_own = around[m + 1] ./ sd[1];
  array[m] vector[B] x;
  vector[B] carried;
  vector[B] fit;
  vector[B] weight;
  vector[B] a;
  vector[B] c;
  for (q in 0 : nodes - 1) {
    int at = first_row + q * (m + 1) - 1;
    x[1] = around[1] + around[m + 1] .* rule[at + 1, first : last];
    carried = first_own .* rule[at + 1, first : last];
    for (j in 2 : m) {
      x[j] = around[j] + around[m + j] .* rule[at + j, first : last] + around[2 * m + j] .* carried;
      if (j < m) {
        carried += (x[j] - around[j]) ./ sd[j];
      }
    }
    if (!moments && !rows(warp[1])) {
      sums[1] += exp(study_fit(x, arm, family, m) - peak + prior_excess(x, around, m)
                     + rule[at + m + 1, first : last]);
      continue;
    }
    weight = prior_excess(x, around, m);
    if (rows(warp[1])) {
      x = all_warped(x, warp);
    }
    fit = study_fit(x, arm, family, m);
    weight = exp(fit - peak + weight + rule[at + m + 1, first : last]);
    sums[1] += weight;
    if (moments) {
      sums[2] += weight .* fit;
    }
    for (j in 1 : moments * m) {
      a = weight .* (arm_mean(x[j], family) - rough_mean[j]);
      c = arm_canonical(x[j], family) - rough_canonical[j];
      sums[3 * j] += a;
      sums[3 * j + 1] += weight .* c;
      sums[3 * j + 2] += a .* c;
    }
  }
  real constants = sum(arm[ : , 6]);
  for (s in 2 : S) {
    sums[s] = sums[s] ./ sums[1] + (s == 2 ? constants : 0);
  }
  sums[1] = constants + peak + around[5 * m + 1] + log(sums[1]);
  return sums;
}
