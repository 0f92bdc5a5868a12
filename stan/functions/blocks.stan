/*
 * Symmetric block-diagonal matrices. One is held as `cells`, its blocks' entries end to end, with
 * the blocks' `sizes`.
 */

/* The inverse, and the log determinant. */
tuple(vector, real) inverted(vector cells, data array[] int sizes) {
  vector[rows(cells)] W = cells;
  real log_det = 0;
  int at = 0;
  for (m in sizes) {
    if (m > 6) {
      matrix[m, m] root
        = cholesky_decompose(symmetrize_from_lower_tri(to_matrix(segment(cells, at + 1, m * m), m, m)));
      W[(at + 1):(at + m * m)] = to_vector(chol2inv(root));
      log_det += 2 * sum(log(diagonal(root)));
    } else {
      // Gauss-Jordan elimination in place: for so few rows, making a matrix costs ten times as much.
      for (k in 1:m) {
        int own = at + (k - 1) * m;
        real reciprocal = inv(W[own + k]);
        log_det -= log(reciprocal);
        W[own + k] = 1;
        for (a in 1:m) {
          W[own + a] *= reciprocal;
        }
        for (b in 1:m) {
          if (b != k) {
            int other = at + (b - 1) * m;
            real factor = W[other + k];
            W[other + k] = 0;
            for (a in 1:m) {
              W[other + a] -= factor * W[own + a];
            }
          }
        }
      }
    }
    at += m * m;
  }
  return (W, log_det);
}

/* The product with x, most of whose entries are usually 0. */
matrix times(vector cells, data array[] int sizes, data matrix x) {
  matrix[rows(x), cols(x)] product = rep_matrix(0, rows(x), cols(x));
  for (p in 1:cols(x)) {
    int at = 0;
    int before = 0;
    for (m in sizes) {
      for (b in (before + 1):(before + m)) {
        if (x[b, p] != 0) {
          for (a in 1:m) {
            product[before + a, p] += cells[at + a] * x[b, p];
          }
        }
        at += m;
      }
      before += m;
    }
  }
  return product;
}

/* The cells, less those of f f'. */
vector less_products(vector cells, data array[] int sizes, matrix f) {
  vector[rows(cells)] rest = cells;
  for (p in 1:cols(f)) {
    int at = 0;
    int before = 0;
    for (m in sizes) {
      for (b in (before + 1):(before + m)) {
        real factor = f[b, p];
        for (a in 1:m) {
          rest[at + a] -= f[before + a, p] * factor;
        }
        at += m;
      }
      before += m;
    }
  }
  return rest;
}

/* `start` plus a sparse matrix times `values`. The matrix has weight[k] at (to[k], from[k]). */
vector plus_linked(vector start, data array[] int to, data array[] int from, data vector weight,
                   vector values) {
  vector[rows(start)] total = start;
  for (k in 1:rows(weight)) {
    total[to[k]] += weight[k] * values[from[k]];
  }
  return total;
}
