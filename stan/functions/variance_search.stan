/*
 * Finds the variance components that minimise `deviance` of multivariate.stan.
 *
 * Free parameters theta give *components*, those give the *entries* of the random effects'
 * covariance matrices, and M is `within` plus a sparse linear map of the entries. The components
 * are square roots, so a singular covariance is an ordinary point. The gradient is exact, and all
 * is in doubles: nothing here is differentiated by Stan.
 *
 *   maps     a row for each component: shape, offset, scale, usual start, column of its root
 *   recipe   four arrays, with an element for each entry: its first and second component, the
 *            order of its root (0 if it has none), and its correlation's component
 *   known    a row for each entry: the power of its correlation, and two known SDs
 *   links    two arrays that, with `weight`, map the entries to the cells of M
 */

/* The components, offset + scale * f(theta), and their derivatives. By shape, f is the identity (1),
 * the square (2) or the sine (3). */
tuple(vector, vector) components(vector theta, data matrix maps) {
  vector[rows(theta)] f = theta;
  vector[rows(theta)] slope = ones_vector(rows(theta));
  for (j in 1:rows(theta)) {
    if (maps[j, 1] > 1) {
      f[j] = maps[j, 1] == 2 ? square(theta[j]) : sin(theta[j]);
      slope[j] = maps[j, 1] == 2 ? 2 * theta[j] : cos(theta[j]);
    }
  }
  return (maps[ : , 2] + maps[ : , 3] .* f, maps[ : , 3] .* slope);
}

/* An entry is the product of two rows of a square root; or of two SDs and a power of a correlation,
 * where each SD may include a known part. */
vector entries(vector z, data array[,] int recipe, data matrix known) {
  vector[rows(known)] value = zeros_vector(rows(known));
  for (e in 1:rows(known)) {
    int a = recipe[1, e];
    int b = recipe[2, e];
    int q = recipe[3, e];
    for (k in 0:(q - 1)) {
      value[e] += z[a + k * q] * z[b + k * q];
    }
    if (q == 0) {
      value[e] = hypot(known[e, 2], z[a]) * hypot(known[e, 3], z[b])
                 * z[recipe[4, e]] ^ known[e, 1];
    }
  }
  return value;
}

/* The gradient in the components, from `slope`, that in the entries. */
vector through_entries(vector slope, vector z, data array[,] int recipe, data matrix known) {
  vector[rows(z)] gradient = zeros_vector(rows(z));
  for (e in 1:rows(known)) {
    int a = recipe[1, e];
    int b = recipe[2, e];
    int q = recipe[3, e];
    for (k in 0:(q - 1)) {
      gradient[a + k * q] += slope[e] * z[b + k * q];
      gradient[b + k * q] += slope[e] * z[a + k * q];
    }
    if (q == 0) {
      int r = recipe[4, e];
      real power = known[e, 1];
      real first = hypot(known[e, 2], z[a]);
      real second = hypot(known[e, 3], z[b]);
      if (first > 0 && second > 0) {
        real common = slope[e] * z[r] ^ power;
        gradient[a] += common * second * z[a] / first;
        gradient[b] += common * first * z[b] / second;
        gradient[r] += power > 0 ? slope[e] * first * second * power * z[r] ^ (power - 1) : 0;
      }
    }
  }
  return gradient;
}

/* The deviance, and its gradient in theta. */
tuple(real, vector) objective(vector theta, vector within, int restricted, data matrix xy,
                              data array[] int sizes, data matrix maps, data array[,] int recipe,
                              data matrix known, data array[,] int links, data vector weight) {
  int n = rows(xy);
  int P = cols(xy) - 1;
  tuple(vector[rows(theta)], vector[rows(theta)]) z = components(theta, maps);
  tuple(vector[rows(within)], real) W
    = inverted(plus_linked(within, links[1], links[2], weight, entries(z.1, recipe, known)), sizes);
  matrix[n, P + 1] weighted = times(W.1, sizes, xy);
  tuple(matrix[P, P], vector[P], vector[n], real) fit = least_squares(weighted, xy);
  matrix[n, 1 + restricted * P] explained;
  explained[ : , 1] = fit.3;
  if (restricted) {
    explained[ : , 2:] = weighted[ : , 1:P] * mdivide_left_tri_low(fit.1, identity_matrix(P))';
  }
  vector[rows(known)] slope = plus_linked(zeros_vector(rows(known)), links[2], links[1], weight,
                                          less_products(W.1, sizes, explained));
  return (deviance(W.2, fit.1, fit.4, restricted),
          z.2 .* through_entries(slope, z.1, recipe, known));
}

/* BFGS, until the fall in deviance still expected is under `tolerance`. `curvature` is a guess at
 * the inverse Hessian, or 0. Returns theta, the deviance, that fall, and a better guess. */
tuple(vector, real, real, matrix) descend(vector start, matrix curvature, real tolerance,
                                          vector within, int restricted, data matrix xy,
                                          data array[] int sizes, data matrix maps,
                                          data array[,] int recipe, data matrix known,
                                          data array[,] int links, data vector weight) {
  int D = rows(start);
  vector[D] theta = start;
  tuple(real, vector[D]) here
    = objective(theta, within, restricted, xy, sizes, maps, recipe, known, links, weight);
  int guessed = trace(curvature) > 0;
  matrix[D, D] H = guessed ? curvature : identity_matrix(D) / (1 + 3 * norm2(here.2));
  real expected;
  for (iteration in 1:(200 + 20 * D)) {
    vector[D] move = -H * here.2;
    real fall = dot_product(here.2, move);
    real too_short = 0;
    real too_long = positive_infinity();
    real reach = (0.5 + norm2(theta)) / norm2(move);
    real step = fmin(1, reach);
    int accepted = 0;
    tuple(real, vector[D]) there;
    // A poor H expects too little, so the gradient must be small too.
    expected = fmax(-fall / 2, dot_self(here.2) / (100 * rows(xy)));
    if (expected < tolerance) {
      break;
    }
    // Wolfe's conditions. Near the end, only the slope can still be told from rounding.
    for (trial in 1:30) {
      there = objective(theta + step * move, within, restricted, xy, sizes, maps, recipe, known,
                        links, weight);
      real slope = dot_product(there.2, move);
      if (!(there.1 < here.1 + 1e-4 * step * fall
            || (there.1 < here.1 + 1e-10 * rows(xy) && slope < -0.9 * fall))) {
        too_long = step;
      } else if (slope < 0.9 * fall && step < reach) {
        too_short = step;
      } else {
        accepted = 1;
        break;
      }
      step = is_inf(too_long) ? fmin(4 * step, reach) : too_short + (too_long - too_short) * (too_short > 0 ? 0.5 : 0.3);
    }
    if (!accepted) {
      expected = -fall / 2;
      break;
    }
    vector[D] change = there.2 - here.2;
    real bend = step * dot_product(move, change);
    move *= step;
    if (bend > 0) {
      if (iteration == 1 && !guessed) {
        H = identity_matrix(D) * (dot_self(move) / bend);
      }
      vector[D] pulled = H * change / bend;
      vector[D] other = move * ((1 + dot_product(change, pulled)) / (2 * bend)) - pulled;
      H += move * other' + other * move';
    }
    theta += move;
    here = there;
  }
  return (theta, here.1, expected, H);
}

/* Where attempt number `attempt` starts: at usual values, near zero, and then at random. Rival maxima
 * lie on the boundary, so random starts lie near it, at every rank. */
vector start_rng(int attempt, data matrix maps) {
  vector[rows(maps)] theta = maps[ : , 4] * (attempt == 1 ? 1 : 0.05);
  if (attempt > 2) {
    int most = 1 + attempt % to_int(max(maps[ : , 5]));
    array[most] real size = uniform_rng(rep_array(-1.5, most), 0.7);
    for (j in 1:rows(maps)) {
      if (maps[j, 1] == 3) {
        theta[j] = uniform_rng(-1.4, 1.4);
      } else if (maps[j, 5] <= most) {
        theta[j] += normal_rng(0, exp(size[to_int(maps[j, 5])]));
      }
    }
  }
  return theta;
}

/* A start beside theta. At theta itself, a variance of 0 has no gradient and would stay 0. */
vector nudged_rng(vector theta) {
  return theta + to_vector(normal_rng(zeros_vector(rows(theta)), 0.01));
}

/* The best theta for each of `steps`, as a column that ends with the fall in deviance still expected.
 * The known covariance is within + step * along. The first step tries all the `starts`. Each other
 * continues from the last and tries a few in turn; what they find is followed back too. */
matrix best_thetas_rng(data vector steps, int starts, data vector within, data vector along,
                       int restricted, data matrix xy, data array[] int sizes, data matrix maps,
                       data array[,] int recipe, data matrix known, data array[,] int links,
                       data vector weight) {
  int D = rows(maps);
  int S = rows(steps);
  real rough = 1e-6;
  matrix[D, D] unknown = rep_matrix(0, D, D);
  matrix[D + 1, S] answer;
  array[S] tuple(vector[D], real, real, matrix[D, D]) best;
  int attempt = 0;
  for (s in 1:S) {
    vector[rows(within)] V = within + steps[s] * along;
    best[s] = (zeros_vector(D), positive_infinity(), positive_infinity(), unknown);
    if (s > 1) {
      best[s] = descend(nudged_rng(best[s - 1].1), best[s - 1].4, rough, V, restricted, xy, sizes,
                        maps, recipe, known, links, weight);
    }
    real continued = best[s].2;
    while (attempt < starts + ((s - 1) * starts) %/% 8) {
      tuple(vector[D], real, real, matrix[D, D]) found
        = descend(start_rng(1 + attempt % starts, maps), unknown, rough, V, restricted, xy, sizes,
                  maps, recipe, known, links, weight);
      if (found.2 < best[s].2 - 10 * rough) {
        best[s] = found;
      }
      attempt += 1;
    }
    int back = best[s].2 < continued ? s - 1 : 0;
    while (back > 0) {
      tuple(vector[D], real, real, matrix[D, D]) found
        = descend(nudged_rng(best[back + 1].1), best[back + 1].4, rough,
                  within + steps[back] * along, restricted, xy, sizes, maps, recipe, known, links,
                  weight);
      if (!(found.2 < best[back].2 - 10 * rough)) {
        break;
      }
      best[back] = found;
      back -= 1;
    }
  }
  for (s in 1:S) {
    best[s] = descend(best[s].1, best[s].4, S > 1 ? 1e-11 : 1e-18, within + steps[s] * along,
                      restricted, xy, sizes, maps, recipe, known, links, weight);
    answer[ : , s] = append_row(best[s].1, best[s].3);
  }
  return answer;
}
