// Normal approximations to the two means given the SDs, which steer importance sampling.
// Needs two_arm_study.stan. Each is {m1, m2, a, b, c}: mu1 = m1 + a e1, mu2 = m2 + b e1 + c e2.

/** The normal with this precision (11, 12, 22) and precision-weighted mean. */
array[] vector normal_of(array[] vector precision, array[] vector score) {
  int B = rows(score[1]);
  vector[B] slope = -precision[2] ./ precision[3];
  vector[B] variance1 = 1 / (precision[1] + slope .* precision[2]);
  vector[B] m1 = variance1 .* (score[1] + slope .* score[2]);
  return {m1, score[2] ./ precision[3] + slope .* m1, sqrt(variance1), slope .* sqrt(variance1),
          1 / sqrt(precision[3])};
}

/**
 * By generalised least squares on the arms' summaries. It is cheap, and standardising by it
 * removes the funnel that few studies leave. A mean that the data do not bound follows its prior.
 */
array[] vector least_squares_means(array[] vector factor, array[,] int events, array[,] int n,
                                   array[] int bounded, int link, real prior_mean, real prior_sd) {
  int B = rows(factor[1]);
  vector[B] s11 = factor[1] .* factor[1];
  vector[B] s12 = factor[1] .* factor[2];
  vector[B] s22 = factor[2] .* factor[2] + factor[3] .* factor[3];
  vector[B] s_det = s11 .* factor[3] .* factor[3];
  vector[B] prior = rep_vector(inv_square(prior_sd), B);
  array[3] vector[B] precision = {prior, 0 * prior, prior};
  array[2] vector[B] score = {prior_mean * prior, prior_mean * prior};
  for (i in 1 : size(n)) {
    real y1, y2, w1, w2;
    (y1, w1) = arm_summary(events[i, 1], n[i, 1], link);
    (y2, w2) = arm_summary(events[i, 2], n[i, 2], link);
    w1 *= bounded[1];
    w2 *= bounded[2];
    vector[B] shrink = 1 / (1 + w1 * s11 + w2 * s22 + w1 * w2 * s_det);
    vector[B] a11 = w1 * (1 + w2 * s22) .* shrink;
    vector[B] a22 = w2 * (1 + w1 * s11) .* shrink;
    vector[B] a12 = -w1 * w2 * s12 .* shrink;
    precision[1] += a11;
    precision[2] += a12;
    precision[3] += a22;
    score[1] += a11 * y1 + a12 * y2;
    score[2] += a12 * y1 + a22 * y2;
  }
  return normal_of(precision, score);
}

/**
 * By Newton's method from `start`, with each study's effects approximated as normal. It is slow
 * but holds with empty cells. A sixth element is Laplace's log marginal likelihood of the SDs.
 */
array[] vector newton_means(array[] vector start, array[] vector factor, array[,] int events,
                            array[,] int n, int link, real prior_mean, real prior_sd) {
  int B = rows(factor[1]);
  array[2] vector[B] mu = start[1 : 2];
  array[5] vector[B] stride;
  vector[B] log_marginal;
  vector[B] prior = rep_vector(inv_square(prior_sd), B);
  vector[B] lean = factor[2] ./ factor[3];
  for (iteration in 1 : 10) {
    // The sums over studies of z's mean, and of the identity less its covariance.
    array[2] vector[B] z = rep_array(zeros_vector(B), 2);
    array[3] vector[B] learnt = rep_array(zeros_vector(B), 3);
    log_marginal = -0.5 * prior .* (square(mu[1] - prior_mean) + square(mu[2] - prior_mean));
    for (i in 1 : size(n)) {
      array[5] vector[B] around = study_approximation(mu, factor, events[i], n[i], link);
      z[1] += around[1];
      z[2] += around[2];
      learnt[1] += 1 - around[3] .* around[3];
      learnt[2] -= around[3] .* around[4];
      learnt[3] += 1 - around[4] .* around[4] - around[5] .* around[5];
      log_marginal += log_joint_at_centre(around, mu, factor, events[i], n[i], link)
                      + log(around[3] .* around[5]);
    }
    vector[B] cross = learnt[2] - lean .* learnt[3];
    stride = normal_of(
      {prior + (learnt[1] - lean .* (learnt[2] + cross)) ./ (factor[1] .* factor[1]),
       cross ./ (factor[1] .* factor[3]), prior + learnt[3] ./ (factor[3] .* factor[3])},
      {(z[1] - lean .* z[2]) ./ factor[1] - prior .* (mu[1] - prior_mean),
       z[2] ./ factor[3] - prior .* (mu[2] - prior_mean)});
    vector[B] e1 = stride[1] ./ stride[3];
    vector[B] distance = e1 .* e1 + square((stride[2] - stride[4] .* e1) ./ stride[5]);
    vector[B] reach = 2 + sqrt(factor[1] .* factor[1] + factor[2] .* factor[2]);
    vector[B] damping = 1 / sqrt(1 + (square(stride[1]) + square(stride[2])) ./ square(reach));
    mu = {mu[1] + damping .* stride[1], mu[2] + damping .* stride[2]};
    log_marginal += fmin(distance / 2, 1);
    if (max(distance) < 0.5) {
      break;
    }
  }
  return {mu[1], mu[2], stride[3], stride[4], stride[5],
          log_marginal + log(stride[3] .* stride[5])};
}
