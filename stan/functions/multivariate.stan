/*
 * The multivariate meta-analysis model, y_i ~ N(X_i beta, S_i + psi), and its borrowing of strength.
 *
 * There are n studies, K outcomes and P coefficients. Each study's K x K matrix is one row of an
 * n x K^2 matrix, so that every step works on all studies at once. The arguments are always:
 *   y        n x K estimates, 0 where not reported
 *   within   n x K^2 within-study covariances, 0 where not reported
 *   seen     n x K^2, 1 where a study reports both outcomes
 *   x        n x P covariates; coefficient p applies to outcome[p] alone
 *   psi      K x K between-study covariance, which may be singular
 */

int cell(int r, int s, int K) {
  return r + (s - 1) * K;
}

/* The matrix `seen`. A study reports an outcome if it gives it a variance. */
matrix reported(data matrix within, int K) {
  matrix[rows(within), K * K] seen;
  for (s in 1:K) {
    for (r in 1:K) {
      for (i in 1:rows(within)) {
        seen[i, cell(r, s, K)] = within[i, cell(r, r, K)] > 0 && within[i, cell(s, s, K)] > 0;
      }
    }
  }
  return seen;
}

/* Each study's inverse of S_i + psi, padded with zeros, and the sum of their log determinants. */
tuple(matrix, real) precisions(data matrix within, data matrix seen, matrix psi) {
  int n = rows(within);
  int K = rows(psi);
  matrix[n, K * K] W = within + diag_post_multiply(seen, to_vector(psi));
  real log_det = 0;
  // Gauss-Jordan elimination. An unreported outcome has a pivot of 1 and changes nothing.
  for (k in 1:K) {
    vector[n] pivot = W[ : , cell(k, k, K)] + (1 - seen[ : , cell(k, k, K)]);
    matrix[n, K] pivot_row;
    log_det += sum(log(pivot));
    W[ : , cell(k, k, K)] = seen[ : , cell(k, k, K)];
    for (s in 1:K) {
      pivot_row[ : , s] = W[ : , cell(k, s, K)] ./ pivot;
      W[ : , cell(k, s, K)] = pivot_row[ : , s];
    }
    for (r in 1:K) {
      if (r != k) {
        vector[n] factor = W[ : , cell(r, k, K)];
        W[ : , cell(r, k, K)] = zeros_vector(n);
        for (s in 1:K) {
          W[ : , cell(r, s, K)] -= factor .* pivot_row[ : , s];
        }
      }
    }
  }
  return (W, log_det);
}

/* The precisions that ignore every correlation: 1 / (S_i + psi)[r, r] on the diagonal. */
matrix direct_precisions(data matrix within, data matrix seen, matrix psi) {
  int K = rows(psi);
  matrix[rows(within), K * K] W = rep_matrix(0, rows(within), K * K);
  for (r in 1:K) {
    int c = cell(r, r, K);
    W[ : , c] = seen[ : , c] ./ (within[ : , c] + psi[r, r] + (1 - seen[ : , c]));
  }
  return W;
}

/* Each study's matrix in W times its row of v. */
matrix times_each(matrix W, matrix v) {
  int K = cols(v);
  matrix[rows(v), K] product;
  for (r in 1:K) {
    product[ : , r] = rows_dot_product(W[ : , cell(1, r, K):cell(K, r, K)], v);
  }
  return product;
}

/* Each study's X_i beta. */
matrix fitted(data matrix x, array[] int outcome, vector beta) {
  matrix[rows(x), max(outcome)] means = rep_matrix(0, rows(x), max(outcome));
  for (p in 1:cols(x)) {
    means[ : , outcome[p]] += x[ : , p] * beta[p];
  }
  return means;
}

/* The Cholesky factor of the sum of X_i' W_i X_i, the precision of the pooled estimates. */
matrix information_root(matrix W, data matrix x, array[] int outcome) {
  int K = max(outcome);
  matrix[cols(x), cols(x)] information;
  for (p in 1:cols(x)) {
    for (q in 1:p) {
      information[p, q] = dot_product(x[ : , p] .* x[ : , q],
                                      W[ : , cell(outcome[p], outcome[q], K)]);
      information[q, p] = information[p, q];
    }
  }
  return cholesky_decompose(information);
}

/* The generalised least squares estimate; `root` is from information_root. */
vector pooled(matrix W, matrix root, data matrix y, data matrix x, array[] int outcome) {
  matrix[rows(y), cols(y)] weighted = times_each(W, y);
  vector[cols(x)] score;
  for (p in 1:cols(x)) {
    score[p] = dot_product(x[ : , p], weighted[ : , outcome[p]]);
  }
  return mdivide_right_tri_low(mdivide_left_tri_low(root, score)', root)';
}

/* -2 log likelihood with beta profiled out, or integrated out if `restricted`; no constant. */
real deviance(matrix psi, int restricted, data matrix y, data matrix within, data matrix seen,
              data matrix x, array[] int outcome) {
  tuple(matrix[rows(y), cols(within)], real) W = precisions(within, seen, psi);
  matrix[cols(x), cols(x)] root = information_root(W.1, x, outcome);
  matrix[rows(y), cols(y)] residual = y - fitted(x, outcome, pooled(W.1, root, y, x, outcome));
  return W.2 + sum(residual .* times_each(W.1, residual))
         + 2 * restricted * sum(log(diagonal(root)));
}

/* Each coefficient's BoS in percent, from its covariance with and without the correlations. */
vector borrowing(matrix covariance, matrix direct_covariance) {
  // Rounding alone can take it below zero.
  return fmax(0, 100 * (1 - diagonal(covariance) ./ diagonal(direct_covariance)));
}

/* n x P: each study's share, in percent, of each coefficient's variance in `covariance`. */
matrix study_shares(matrix W, matrix covariance, data matrix x, array[] int outcome) {
  matrix[rows(x), cols(x)] share;
  for (p in 1:cols(x)) {
    matrix[rows(x), max(outcome)] influence = fitted(x, outcome, covariance[ : , p]);
    share[ : , p] = rows_dot_product(influence, times_each(W, influence)) * (100 / covariance[p, p]);
  }
  return share;
}
