// Beta margins joined by a Gaussian copula. An arm's normal position x = mu + sd eta is warped to
// the logit of the beta's quantile at Phi(eta). The beta has the mean expit(mu), and the shapes
// a = (1 + exp(mu)) / sd^2 and b = (1 + exp(-mu)) / sd^2, so its logit has an SD near sd.
//
// Inverting the beta's distribution function at every node would take a hundred times too long. A
// warp is therefore a table with a column for each point: knots of x, then the logit and its slope
// at each. An empty table stands for no warp.

int warp_rows() {
  return 3 * 41;
}

/** How far the log density of the logit lies below its peak, at a distance d from mu. */
vector beta_drop(vector d, vector a, vector b) {
  // From the side of the smaller shape, so that a large one does not swamp the sum.
  vector[rows(d)] side = (b - a + 1e-300) ./ abs(b - a + 1e-300);
  vector[rows(d)] small = fmin(a, b);
  vector[rows(d)] far = fmax(side .* d - 500, 0);
  return (a + b) .* (log1p(small ./ (a + b) .* expm1(side .* d - far)) + far) - small .* side .* d;
}

/** The slope of that. */
vector beta_drop_slope(vector d, vector a, vector b) {
  return (a + b) ./ (1 + b ./ a .* exp(-d)) - a;
}

/** The SD of the logit, up to 30. */
vector beta_logit_sd(real mu, vector sd) {
  return fmin(sqrt(trigamma((1 + exp(mu)) ./ square(sd)) + trigamma((1 + exp(-mu)) ./ square(sd))),
              30);
}

/** The warp of one arm, by integrating the density of its logit from knot to knot. */
matrix beta_warp(vector mu, vector sd) {
  int B = rows(mu);
  int N = warp_rows() %/% 3;
  int side = N %/% 2; // knots on either side of mu
  vector[B] a = (1 + exp(fmin(mu, 30))) ./ square(sd);
  vector[B] b = (1 + exp(fmin(-mu, 30))) ./ square(sd);
  vector[B] step_size = 1.5 * fmin(sd, 1);
  array[N] vector[B] d = rep_array(zeros_vector(B), N);
  array[N] vector[B] drop = d;
  array[N + 1] vector[B] mass; // below each knot and above the one before
  matrix[B, 3 * N] table;
  for (sign in {-1, 1}) {
    // The knots reach to where the density has fallen by exp(20), and spread out on the way.
    vector[B] reach = fmin(6 * sd, 3);
    for (iteration in 1 : 7) {
      vector[B] fallen = beta_drop(sign * reach, a, b);
      reach .*= exp(fmin(log(20 / fallen) .* fallen
                         ./ (sign * reach .* beta_drop_slope(sign * reach, a, b)), 2));
    }
    vector[B] growth = exp(asinh(reach ./ step_size) / side);
    vector[B] grown = ones_vector(B);
    for (k in 1 : side) {
      grown .*= growth;
      d[side + 1 + sign * k] = sign * 0.5 * step_size .* (grown - 1 / grown);
      drop[side + 1 + sign * k] = beta_drop(d[side + 1 + sign * k], a, b);
    }
  }
  mass[1] = -exp(-drop[1]) ./ beta_drop_slope(d[1], a, b);
  mass[N + 1] = exp(-drop[N]) ./ beta_drop_slope(d[N], a, b);
  for (k in 2 : N) {
    // Exact for a straight log density, and corrected for its bend by its value in the middle.
    vector[B] bend = (drop[k] + drop[k - 1]) / 2 - beta_drop((d[k] + d[k - 1]) / 2, a, b);
    mass[k] = (d[k] - d[k - 1]) .* (exp(-drop[k - 1]) - exp(-drop[k])) ./ (drop[k] - drop[k - 1])
              .* exp(2.0 / 3 * bend ./ (1 + square(drop[k] - drop[k - 1]) / 60));
  }
  vector[B] total = zeros_vector(B);
  for (k in 1 : N + 1) {
    total += mass[k];
  }
  vector[B] below = zeros_vector(B);
  for (k in 1 : N) {
    vector[B] eta;
    below += mass[k] ./ total;
    for (point in 1 : B) {
      // A point so wild that its masses overflow is left to be given no weight.
      eta[point] = below[point] > 0 && below[point] < 1 ? inv_Phi(below[point]) : not_a_number();
    }
    table[ : , k] = mu + sd .* eta;
    table[ : , N + k] = mu + d[k];
    table[ : , 2 * N + k] = total .* exp(drop[k] - eta .* eta / 2) ./ (sqrt(2 * pi()) * sd);
  }
  return table';
}

/** The warp of each arm, if the margins are `beta`. */
array[] matrix warps(array[] vector mu, array[] vector sd, int beta) {
  array[size(mu)] matrix[beta * warp_rows(), beta * rows(mu[1])] tables;
  for (j in 1 : beta * size(mu)) {
    tables[j] = beta_warp(mu[j], sd[j]);
  }
  return tables;
}

/** The warped x: a cubic between knots, and a straight line beyond them. */
vector warped(vector x, matrix table) {
  int N = rows(table) %/% 3;
  if (N == 0) {
    return x;
  }
  vector[rows(x)] logit_risk;
  int k = N %/% 2; // neighbouring points tend to lie near the same knot
  for (b in 1 : rows(x)) {
    while (k > 1 && x[b] < table[k, b]) {
      k -= 1;
    }
    while (k < N && x[b] >= table[k + 1, b]) {
      k += 1;
    }
    real past = x[b] - table[k, b];
    real slope = table[2 * N + k, b];
    if (k < N && past > 0) {
      real width = table[k + 1, b] - table[k, b];
      real chord = (table[N + k + 1, b] - table[N + k, b]) / width;
      real t = past / width;
      slope += t * ((chord - slope) * (2 - t) + (chord - table[2 * N + k + 1, b]) * (1 - t));
    }
    logit_risk[b] = table[N + k, b] + past * slope;
  }
  return logit_risk;
}

/** Each arm's. */
array[] vector all_warped(array[] vector x, array[] matrix warp) {
  array[size(x)] vector[rows(x[1])] logit_risk = x;
  for (j in 1 : (rows(warp[1]) > 0) * size(x)) {
    logit_risk[j] = warped(x[j], warp[j]);
  }
  return logit_risk;
}
