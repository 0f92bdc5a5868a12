/*
 * The linear model of any meta-analysis, y ~ N(X beta, M), and its borrowing of strength.
 *
 * M is block diagonal, and held as in blocks.stan. The arguments are always:
 *   x           n x P design; xy has the estimates as a last column
 *   targets     Q x P: the quantities that are reported, as combinations of the coefficients
 */

/* Generalised least squares, given W X and W y side by side. Returns the Cholesky factor of X' W X,
 * beta, W times the residuals, and the residuals' quadratic form. */
tuple(matrix, vector, vector, real) least_squares(matrix weighted, data matrix xy) {
  int P = cols(xy) - 1;
  matrix[P + 1, P + 1] products = xy' * weighted;
  matrix[P, P] root = cholesky_decompose(symmetrize_from_lower_tri(products[1:P, 1:P]));
  vector[P] beta
    = mdivide_right_tri_low(mdivide_left_tri_low(root, products[1:P, P + 1])', root)';
  vector[P + 1] to_residual = append_row(-beta, 1);
  vector[rows(xy)] u = weighted * to_residual;
  return (root, beta, u, dot_product(xy * to_residual, u));
}

/* -2 log likelihood with beta profiled out, or integrated out if `restricted`; no constant.
 * `root` and `quadratic` are from least_squares. */
real deviance(real log_det, matrix root, real quadratic, int restricted) {
  return log_det + quadratic + 2 * restricted * sum(log(diagonal(root)));
}

/* The quantities' variances, given the Cholesky factor of X' W X. */
vector variances(matrix root, data matrix targets) {
  return columns_dot_self(mdivide_left_tri_low(root, targets'))';
}

/* W X and the Cholesky factor of X' W X, for the direct evidence. Its rows are combinations of the
 * estimates, and each quantity's have blocks and coefficients of their own. So its covariance is a
 * linear map of M: `to`, `from` and `weight` are as for plus_linked. */
tuple(matrix, matrix) direct_fit(vector M, data array[] int to, data array[] int from,
                                 data vector weight, data array[] int sizes, data matrix x) {
  if (cols(x) == 0) {
    return (x, rep_matrix(0, 0, 0));
  }
  matrix[rows(x), cols(x)] weighted
    = times(inverted(plus_linked(zeros_vector(max(to)), to, from, weight, M), sizes).1, sizes, x);
  return (weighted, cholesky_decompose(symmetrize_from_lower_tri(x' * weighted)));
}

/* Each quantity's BoS in percent. `evidence` says which estimates measure it directly: none (0),
 * some (1) or all (2). */
vector borrowing(vector variance, matrix direct_root, data matrix direct_targets,
                 data array[] int evidence) {
  vector[rows(variance)] bos = 100 - 50 * to_vector(evidence);
  if (rows(direct_root) > 0) {
    vector[rows(variance)] direct = variances(direct_root, direct_targets);
    for (q in 1:rows(bos)) {
      if (evidence[q] == 1) {
        bos[q] = fmax(0, 100 * (1 - variance[q] / direct[q])); // rounding can take it below zero
      }
    }
  }
  return bos;
}

/* The sums of the rows of `values` in each of `count` groups. */
matrix group_sums(matrix values, data array[] int group, int count) {
  matrix[count, cols(values)] sums = rep_matrix(0, count, cols(values));
  for (q in 1:cols(values)) {
    for (a in 1:rows(values)) {
      sums[group[a], q] += values[a, q];
    }
  }
  return sums;
}

/* Studies x Q: each study's share, in percent, of each quantity's variance; 0 if it has none.
 * For a study that is a block, this is the quantity's entry of C X_i' W_i X_i C. */
matrix study_shares(data matrix x, matrix weighted_x, matrix root, data matrix targets,
                    data array[] int study, int studies) {
  if (cols(x) == 0) {
    return rep_matrix(0, studies, rows(targets));
  }
  matrix[cols(x), rows(targets)] reach = chol2inv(root) * targets';
  return diag_post_multiply(group_sums((x * reach) .* (weighted_x * reach), study, studies),
                            100 / fmax(variances(root, targets), 1e-300));
}

/* The quantities' cluster-robust variances, with no correction for few clusters. */
vector sandwich(matrix weighted_x, matrix root, vector residual, data matrix targets,
                data array[] int cluster) {
  return columns_dot_self(group_sums(diag_pre_multiply(residual, weighted_x), cluster, max(cluster))
                          * (chol2inv(root) * targets'))';
}
