/*
 * Finds the psi that minimises `deviance` of multivariate.stan, whose argument names it shares.
 *
 * Newton's method with exact derivatives, on a square root of psi, so that a singular psi is an
 * ordinary point. All in doubles: nothing here is differentiated by Stan.
 */

/* The gradient (K x K) and Hessian (K^2 x K^2, for symmetric changes) of the deviance in psi. */
tuple(matrix, matrix) deviance_derivatives(matrix psi, int restricted, data matrix y,
                                           data matrix within, data matrix seen, data matrix x,
                                           array[] int outcome) {
  int n = rows(y);
  int K = cols(y);
  int P = cols(x);
  matrix[n, K * K] W = precisions(within, seen, psi).1;
  matrix[P, P] root = information_root(W, x, outcome);
  matrix[P, P] whiten = mdivide_left_tri_low(root, identity_matrix(P))';
  matrix[n, K] u = times_each(W, y - fitted(x, outcome, pooled(W, root, y, x, outcome)));
  array[K] matrix[n, P] Z; // row r of W_i X_i, in units of the coefficients' errors
  matrix[n, K * K] explained;
  matrix[P, K * K] beta_change;
  matrix[restricted * P * P, K * K] information_change;
  for (r in 1:K) {
    matrix[n, P] weighted;
    for (p in 1:P) {
      weighted[ : , p] = W[ : , cell(r, outcome[p], K)] .* x[ : , p];
    }
    Z[r] = weighted * whiten;
  }
  for (s in 1:K) {
    for (r in 1:K) {
      int c = cell(r, s, K);
      explained[ : , c] = u[ : , r] .* u[ : , s];
      beta_change[ : , c] = Z[r]' * u[ : , s];
      if (restricted) {
        explained[ : , c] += rows_dot_product(Z[r], Z[s]);
        information_change[ : , c] = to_vector(Z[r]' * Z[s]);
      }
    }
  }
  matrix[K * K, K * K] products = W' * (2 * explained - W);
  matrix[K * K, K * K] hessian = -2 * beta_change' * beta_change;
  if (restricted) {
    hessian -= information_change' * information_change;
  }
  for (a in 1:K) {
    for (b in 1:K) {
      hessian[cell(1, a, K):cell(K, a, K), cell(1, b, K):cell(K, b, K)]
        += to_matrix(products[ : , cell(a, b, K)], K, K);
    }
  }
  return (to_matrix(ones_row_vector(n) * (W - explained), K, K), hessian);
}

/* A lower-triangular F x F matrix from its entries, column by column. */
matrix lower_triangle(vector entries, int F) {
  matrix[F, F] L = rep_matrix(0, F, F);
  int at = 1;
  for (b in 1:F) {
    L[b:F, b] = segment(entries, at, F - b + 1);
    at += F - b + 1;
  }
  return L;
}

/* The gradient and Hessian in the lower triangle of L, at L = diag(lengths), for
 * psi = axes L L' axes'. `slope` and `curvature` are from deviance_derivatives. */
tuple(vector, matrix) in_root(matrix slope, matrix curvature, matrix axes,
                              vector lengths) {
  int F = cols(axes);
  int D = (F * (F + 1)) %/% 2;
  matrix[F, F] turned = axes' * slope * axes;
  matrix[rows(curvature), D] changes;
  matrix[D, D] hessian = rep_matrix(0, D, D);
  int at = 1;
  for (b in 1:F) {
    hessian[at:(at + F - b), at:(at + F - b)] = 2 * turned[b:F, b:F];
    for (a in b:F) {
      matrix[rows(axes), rows(axes)] change = lengths[b] * axes[ : , a] * axes[ : , b]';
      changes[ : , at] = to_vector(change + change');
      at += 1;
    }
  }
  hessian += changes' * curvature * changes;
  return (changes' * to_vector(slope), (hessian + hessian') / 2);
}

/* Descends from psi = basis start start' basis'. Returns psi, its deviance, and the further fall
 * in deviance that Newton's method still expected. */
tuple(matrix, real, real) descend(matrix start, matrix basis, int restricted,
                                  data matrix y, data matrix within, data matrix seen,
                                  data matrix x, array[] int outcome) {
  int K = cols(y);
  int F = cols(basis);
  int D = (F * (F + 1)) %/% 2;
  matrix[F, F] root = start;
  real value = deviance(tcrossprod(basis * root), restricted, y, within, seen, x, outcome);
  real expected;
  for (iteration in 1:500) {
    // On psi's own axes, longest first, a triangular root never has to divide by a zero pivot.
    tuple(matrix[F, F], vector[F]) shape = eigendecompose_sym(-tcrossprod(root));
    vector[F] lengths = sqrt(fmax(0, -shape.2));
    tuple(matrix[K, K], matrix[K * K, K * K]) in_psi
      = deviance_derivatives(tcrossprod(basis * root), restricted, y, within, seen, x, outcome);
    tuple(vector[D], matrix[D, D]) local = in_root(in_psi.1, in_psi.2, basis * shape.1, lengths);
    tuple(matrix[D, D], vector[D]) bend = eigendecompose_sym(local.2);
    real flat = 1e-10 * (1 + max(abs(bend.2)));
    vector[D] move = -bend.1 * ((bend.1' * local.1) ./ fmax(abs(bend.2), flat));
    expected = -dot_product(local.1, move) / 2;
    int level = expected < 1e-10;
    if (level && bend.2[1] > -1e3 * flat) {
      // Too small a gain for the deviance to show, but it doubles the correct digits.
      if (norm2(move) < 1e-3) {
        root = shape.1 * add_diag(lower_triangle(move, F), lengths);
      }
      break;
    }
    if (level) {
      move = bend.1[ : , 1]; // off a saddle
    }
    move /= fmax(1, norm2(move) / (0.5 + lengths[1]));
    real before = value;
    for (halving in 1:30) {
      matrix[F, F] trial = shape.1 * add_diag(lower_triangle(move, F), lengths);
      real tried = deviance(tcrossprod(basis * trial), restricted, y, within, seen, x, outcome);
      if (tried < value - 1e-11) {
        root = trial;
        value = tried;
        break;
      }
      move /= 2;
    }
    if (value == before) {
      break;
    }
  }
  return (tcrossprod(basis * root), value, expected);
}

/* The best psi from several starts, and the fall in deviance still expected there.
 * `spread` is each outcome's rough scale; 0 fixes its between-study variance at 0. */
tuple(matrix, real) best_psi_rng(data vector spread, int starts, int restricted, data matrix y,
                                 data matrix within, data matrix seen, data matrix x,
                                 array[] int outcome) {
  int K = cols(y);
  int F = 0;
  matrix[K, K] basis = rep_matrix(0, K, K);
  for (r in 1:K) {
    if (spread[r] > 0) {
      F += 1;
      basis[r, F] = spread[r];
    }
  }
  if (F == 0) {
    return (basis, 0.0);
  }
  tuple(matrix[K, K], real, real) best = (basis, positive_infinity(), positive_infinity());
  for (attempt in 1:starts) {
    matrix[F, F] start = identity_matrix(F) * (attempt == 1 ? 0.7 : 0.01);
    if (attempt > 2) {
      // Rival maxima lie on the boundary, so random starts lie near it, at every rank.
      for (b in 1:(1 + attempt % F)) {
        start[ : , b] += to_vector(normal_rng(zeros_vector(F), exp(uniform_rng(-1.5, 0.7))));
      }
    }
    tuple(matrix[K, K], real, real) found
      = descend(start, basis[ : , 1:F], restricted, y, within, seen, x, outcome);
    if (found.2 < best.2 - 1e-9) {
      best = found;
    }
  }
  return (best.1, best.3);
}
