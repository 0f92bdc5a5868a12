// Normal approximations to the coefficients given the SDs, which steer importance sampling.
// Needs study.stan. With K treatments, coefficient (j - 1) K + t is treatment t's for term j; the
// first term is 1 in every study, and any others are covariates.
//
// A normal over P coefficients is held in one of two forms, each a table of P rows and
// P + 1 columns of vectors, laid out by `cell`:
//   information: the precision's lower triangle, and the precision-weighted mean in the last column;
//   sequential:  beta[p] = [p, P + 1] + (sum over k < p of [p, k] beta[k]) + [p, p] e[p].

int cell(int row, int column, int P) {
  return (row - 1) * (P + 1) + column;
}

/** Each of the treatments' means in a study with these terms. */
array[] vector arm_means(array[] vector beta, array[] int treatment, row_vector terms) {
  int K = size(beta) %/% cols(terms);
  if (cols(terms) == 1) {
    return beta[treatment];
  }
  array[size(treatment)] vector[rows(beta[1])] mu = beta[treatment];
  for (j in 2 : cols(terms)) {
    for (a in 1 : size(treatment)) {
      mu[a] += terms[j] * beta[(j - 1) * K + treatment[a]];
    }
  }
  return mu;
}

/** The sequential form, from the information form. */
array[] vector sequential(array[] vector information, int P) {
  array[size(information)] vector[rows(information[1])] normal = information;
  for (back in 0 : P - 1) {
    int p = P - back;
    vector[rows(normal[1])] variance = 1 / normal[cell(p, p, P)];
    for (down in 1 : p - 1) {
      int k = p - down;
      vector[rows(variance)] slope = -normal[cell(p, k, P)] .* variance;
      for (l in 1 : k) {
        normal[cell(k, l, P)] += slope .* normal[cell(p, l, P)];
      }
      normal[cell(k, P + 1, P)] += slope .* normal[cell(p, P + 1, P)];
      normal[cell(p, k, P)] = slope;
    }
    normal[cell(p, P + 1, P)] .*= variance;
    normal[cell(p, p, P)] = sqrt(variance);
  }
  return normal;
}

/** The mean of coefficient p given those before it. */
vector conditional_mean(array[] vector normal, array[] vector beta, int p) {
  int P = size(beta);
  vector[rows(beta[1])] centre = normal[cell(p, P + 1, P)];
  for (k in 1 : p - 1) {
    centre += normal[cell(p, k, P)] .* beta[k];
  }
  return centre;
}

/** The coefficients whose standardised values are e. */
array[] vector unstandardised(array[] vector normal, array[] vector e) {
  int P = size(e);
  array[P] vector[rows(e[1])] beta;
  for (p in 1 : P) {
    beta[p] = conditional_mean(normal, beta, p) + normal[cell(p, p, P)] .* e[p];
  }
  return beta;
}

/** The standardised values of the coefficients beta. */
array[] vector standardised(array[] vector normal, array[] vector beta) {
  int P = size(beta);
  array[P] vector[rows(beta[1])] e;
  for (p in 1 : P) {
    e[p] = (beta[p] - conditional_mean(normal, beta, p)) ./ normal[cell(p, p, P)];
  }
  return e;
}

/** The log of the Jacobian of `unstandardised`. */
vector log_volume(array[] vector normal, int P) {
  vector[rows(normal[1])] total = log(normal[cell(1, 1, P)]);
  for (p in 2 : P) {
    total += log(normal[cell(p, p, P)]);
  }
  return total;
}

/** The prior's log density at beta, less its constant. */
vector log_prior(array[] vector beta, vector prior_mean, matrix prior_precision) {
  matrix[rows(beta[1]), size(beta)] away;
  for (p in 1 : size(beta)) {
    away[ : , p] = beta[p] - prior_mean[p];
  }
  return -0.5 * rows_dot_product(away * prior_precision, away);
}

/**
 * One step of generalised least squares from `beta`: the sequential normal of the change in it,
 * and Laplace's log density at `beta`. A `rough` step is from zero. It takes the arms at their
 * summaries, which is cheap, and leaves a treatment that the data do not bound to its prior.
 * Otherwise the step is Newton's.
 */
tuple(array[] vector, vector) means_step(array[] vector beta, array[] vector sd, real rho,
                                          array[,] real arm, array[] int treatment,
                                          array[] int first_arm, matrix terms, int family,
                                          array[] int bounded, vector prior_mean,
                                          matrix prior_precision, int rough) {
  int P = size(beta);
  int K = size(sd);
  int B = rows(sd[1]);
  array[P * (P + 1)] vector[B] information = rep_array(zeros_vector(B), P * (P + 1));
  vector[B] log_density = log_prior(beta, prior_mean, prior_precision);
  for (p in 1 : P) {
    for (k in 1 : P) {
      if (prior_precision[p, k] != 0) {
        information[cell(p, k, P)] += prior_precision[p, k];
        information[cell(p, P + 1, P)] += prior_precision[p, k] * (prior_mean[k] - beta[k]);
      }
    }
  }
  array[1] matrix[0, 0] no_warp;
  for (i in 1 : rows(terms)) {
    int m = first_arm[i + 1] - first_arm[i];
    array[m] int t = segment(treatment, first_arm[i], m);
    array[m, 7] real own = segment(arm, first_arm[i], m);
    array[m] vector[B] weight;
    array[m] vector[B] pull;
    array[m] vector[B] b;
    if (rough) {
      for (a in 1 : m) {
        weight[a] = rep_vector(own[a, 4] * bounded[t[a]], B);
        pull[a] = rep_vector(own[a, 3], B);
      }
    } else {
      array[m] vector[B] mu = arm_means(beta, t, terms[i]);
      array[5 * m + 1] vector[B] around = study_approximation(mu, sd[t], rho, own, family, no_warp);
      weight = around[3 * m + 1 : 4 * m];
      pull = around[4 * m + 1 : 5 * m];
      log_density += around[5 * m + 1] + study_fit(around[ : m], own, family, m);
    }
    // The arms' summaries have the precision diag(weight g) / (1 - rho) - h b b'.
    array[m + 1] vector[B] g = effect_covariance(weight, sd[t], rho);
    for (a in 1 : m) {
      b[a] = weight[a] .* sd[t[a]] .* g[a];
    }
    if (rough) {
      vector[B] shared = g[m + 1] .* sum_of_products(b, pull, m);
      for (a in 1 : m) {
        pull[a] = own[a, 3] / (1 - rho) * weight[a] .* g[a] - shared .* b[a];
      }
    }
    for (a in 1 : m) {
      for (j in 1 : cols(terms)) {
        information[cell((j - 1) * K + t[a], P + 1, P)] += terms[i, j] * pull[a];
      }
      for (c in 1 : (P == K ? a : m)) {
        vector[B] precision = (a == c) / (1 - rho) * weight[a] .* g[a] - g[m + 1] .* b[a] .* b[c];
        for (j in 1 : cols(terms)) {
          for (l in 1 : j - (c > a)) {
            information[cell((j - 1) * K + t[a], (l - 1) * K + t[c], P)]
              += terms[i, j] * terms[i, l] * precision;
          }
        }
      }
    }
  }
  return (sequential(information, P), log_density);
}
