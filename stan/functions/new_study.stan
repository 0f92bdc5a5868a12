// The arms of a study that has yet to be run. Needs families.stan and beta_margins.stan.

/**
 * Each treatment's arm_canonical there, less the first treatment's, from independent standard
 * `normal`s. The first of them alone sets the first contrast, which keeps a lattice's evenness.
 */
array[] vector new_study_contrasts(array[] vector mu, array[] vector sd, real rho,
                                   array[] vector normal, int family, array[] matrix warp) {
  int K = size(mu);
  int B = rows(mu[1]);
  vector[B] tau = sqrt(square(sd[2] - sd[1]) + 2 * (1 - rho) * sd[1] .* sd[2]);
  vector[B] eta = ((rho * sd[2] - sd[1]) .* normal[1]
                   + sqrt(1 - square(rho)) * sd[2] .* normal[2]) ./ tau;
  vector[B] first = arm_canonical(warped(mu[1] + sd[1] .* eta, warp[1]), family);
  vector[B] total = eta;
  array[K - 1] vector[B] contrast;
  for (t in 2 : K) {
    if (t == 2) {
      eta = (sd[1] .* eta + tau .* normal[1]) ./ sd[2];
    } else {
      real slope = rho / fmax(1 + (t - 2) * rho, 1e-9);
      eta = slope * total + sqrt(fmax(1 - (t - 1) * rho * slope, 0)) * normal[t];
    }
    total += eta;
    contrast[t - 1] = arm_canonical(warped(mu[t] + sd[t] .* eta, warp[t]), family) - first;
  }
  return contrast;
}
