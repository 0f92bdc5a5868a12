// Fits a batch of meta-analyses, each a design matrix with covariance blocks, and splits the
// precision of what each reports into the direct and the borrowed.
//
// A problem has one or more versions, which differ in their known covariances or in the given
// entries of their random effects. Problems differ in size, so all their parts lie end to end in
// two pools, matrices column by column.
functions {
  #include functions/blocks.stan
  #include functions/multivariate.stan
  #include functions/variance_search.stan

  array[] int part(data array[] int pool, data array[] int ends, int k) {
    return pool[(ends[k] + 1):ends[k + 1]];
  }
  vector part(data vector pool, data array[] int ends, int k) {
    return pool[(ends[k] + 1):ends[k + 1]];
  }
}
data {
  int<lower=1> problems;
  array[problems] int<lower=1> versions;
  array[problems] int<lower=0, upper=1> restricted;
  array[problems] int<lower=0> starts; // of the search for variance components; 0 for no search
  array[problems] int<lower=0, upper=2> detail; // 0: BoS; 1: the fit too; 2: study weights too

  array[problems, 15] int<lower=0> integer_ends;
  array[problems, 13] int<lower=0> real_ends;
  array[integer_ends[problems, 15]] int integers;
  vector[real_ends[problems, 13]] reals;
  array[3] int<lower=0> lengths; // of the three results
}
generated quantities {
  // For each version.
  vector[lengths[1]] bos;
  // For each version: log likelihood, gain still expected, estimates, variances and components.
  vector[lengths[2]] fits;
  // For each problem, averaged over its versions: beta, its covariance, direct and total weights.
  vector[lengths[3]] splits = zeros_vector(lengths[3]);
  {
    array[3] int at = {1, 1, 1};
    for (j in 1:problems) {
      array[14] int count;
      array[12] int length;
      for (k in 1:14) {
        count[k] = integer_ends[j, k + 1] - integer_ends[j, k];
      }
      for (k in 1:12) {
        length[k] = real_ends[j, k + 1] - real_ends[j, k];
      }
      int n = count[2];
      int Q = count[3];
      int E = count[7];
      int P = length[2] %/% Q;
      int direct_P = length[11] %/% Q;
      int D = length[6] %/% 5;
      int cells = length[4];

      array[count[1]] int sizes = part(integers, integer_ends[j], 1);
      array[n] int study = part(integers, integer_ends[j], 2);
      array[Q] int evidence = part(integers, integer_ends[j], 3);
      array[count[4]] int cluster = part(integers, integer_ends[j], 4); // for robust variances
      array[2, count[5]] int links;
      array[4, E] int recipe;
      for (k in 1:2) {
        links[k] = part(integers, integer_ends[j], 4 + k);
      }
      for (k in 1:4) {
        recipe[k] = part(integers, integer_ends[j], 6 + k);
      }
      array[count[11]] int direct_sizes = part(integers, integer_ends[j], 11);
      array[count[12]] int direct_study = part(integers, integer_ends[j], 12);
      array[count[13]] int direct_to = part(integers, integer_ends[j], 13);
      array[count[14]] int direct_from = part(integers, integer_ends[j], 14);

      matrix[n, P + 1] xy = to_matrix(part(reals, real_ends[j], 1), n, P + 1);
      matrix[n, P] x = xy[ : , 1:P];
      matrix[Q, P] targets = to_matrix(part(reals, real_ends[j], 2), Q, P);
      // The known covariance of version v is within[ : , v] + steps[v] * along; a lone column of
      // `within` serves every version.
      matrix[cells, length[3] %/% cells] within
        = to_matrix(part(reals, real_ends[j], 3), cells, length[3] %/% cells);
      vector[cells] along = part(reals, real_ends[j], 4);
      vector[versions[j]] steps = part(reals, real_ends[j], 5);
      matrix[D, 5] maps = to_matrix(part(reals, real_ends[j], 6), D, 5);
      // For a search, `known`; otherwise the given entries.
      matrix[E, length[7] %/% max(1, E)] given
        = to_matrix(part(reals, real_ends[j], 7), E, length[7] %/% max(1, E));
      vector[count[5]] weight = part(reals, real_ends[j], 8);
      vector[count[13]] direct_weight = part(reals, real_ends[j], 9);
      matrix[count[12], direct_P] direct_x
        = to_matrix(part(reals, real_ends[j], 10), count[12], direct_P);
      matrix[Q, direct_P] direct_targets = to_matrix(part(reals, real_ends[j], 11), Q, direct_P);
      real correction = sum(part(reals, real_ends[j], 12)); // of robust variances

      matrix[D + 1, versions[j]] found = rep_matrix(0, D + 1, versions[j]);
      if (starts[j]) {
        found = best_thetas_rng(steps, starts[j], within[ : , 1], along, restricted[j], xy, sizes,
                                maps, recipe, given, links, weight);
      }
      for (v in 1:versions[j]) {
        vector[D] z = components(found[1:D, v], maps).1;
        vector[cells] M = within[ : , cols(within) > 1 ? v : 1] + steps[v] * along;
        if (E > 0) {
          M = plus_linked(M, links[1], links[2], weight,
                          starts[j] ? entries(z, recipe, given) : given[ : , v]);
        }
        tuple(vector[cells], real) W = inverted(M, sizes);
        matrix[n, P + 1] weighted = times(W.1, sizes, xy);
        tuple(matrix[P, P], vector[P], vector[n], real) fit = least_squares(weighted, xy);
        tuple(matrix[count[12], direct_P], matrix[direct_P, direct_P]) direct
          = direct_fit(M, direct_to, direct_from, direct_weight, direct_sizes, direct_x);
        vector[Q] variance = variances(fit.1, targets);
        vector[Q] borrowed = borrowing(variance, direct.2, direct_targets, evidence);
        bos[at[1]:(at[1] + Q - 1)] = borrowed;
        at[1] += Q;
        if (detail[j] > 0) {
          real log_likelihood = -(deviance(W.2, fit.1, fit.4, restricted[j])
                                  + (n - restricted[j] * P) * log(2 * pi())) / 2;
          if (size(cluster)) {
            variance = correction * sandwich(weighted[ : , 1:P], fit.1, xy[ : , P + 1] - x * fit.2,
                                             targets, cluster);
          }
          fits[at[2]:(at[2] + 1 + 2 * Q + D)]
            = append_row(append_row([log_likelihood, found[D + 1, v]]', targets * fit.2),
                         append_row(variance, z));
          at[2] += 2 + 2 * Q + D;
        }
        if (detail[j] > 1) {
          int studies = max(study);
          int used = P + P * P + 2 * studies * Q;
          matrix[studies, Q] total
            = study_shares(x, weighted[ : , 1:P], fit.1, targets, study, studies);
          matrix[studies, Q] own
            = study_shares(direct_x, direct.1, direct.2, direct_targets, direct_study, studies);
          for (q in 1:Q) {
            own[ : , q] = evidence[q] == 2 ? total[ : , q] : own[ : , q] * (1 - borrowed[q] / 100);
          }
          splits[at[3]:(at[3] + used - 1)]
            += append_row(append_row(fit.2, to_vector(chol2inv(fit.1))),
                          to_vector(append_col(own, total))) / versions[j];
          at[3] += v == versions[j] ? used : 0;
        }
      }
    }
  }
}
