// What the arm-based programs need of an arm's likelihood, by `family`:
// 1 to 3 binomial (logit, probit, cloglog), 4 Poisson, 5 normal.
// An arm has an outcome y and a size n, and lies at x on the link's scale.
#include functions/binomial.stan
#include functions/marginal_risk.stan
#include functions/poisson.stan
#include functions/normal.stan

/** The log likelihood at each x, less its constant. */
vector arm_log_likelihood(vector x, real y, real n, int family) {
  if (family <= 3) {
    return binomial_kernel(x, y, n, family);
  }
  return family == 4 ? poisson_kernel(x, y, n) : normal_kernel(x, y, n);
}

/** The same for many arms, each at one value of `arm_canonical`. */
vector arms_log_likelihood(vector canonical, data vector y, data vector n, int family) {
  if (family <= 3) {
    return binomial_kernels(canonical, y, n);
  }
  return family == 4 ? poisson_kernels(canonical, y, n) : normal_kernels(canonical, y, n);
}

/** Whether that is quadratic in x, so that a normal approximation is exact. */
int is_quadratic(int family) {
  return family == 5;
}

/** Otherwise its slope and its negated curvature, for x in [-30, 30]. */
tuple(vector, vector) arm_derivatives(vector x, real y, real n, int family) {
  if (family <= 3) {
    return binomial_derivatives(x, y, n, family);
  }
  return poisson_derivatives(x, y, n);
}

/**
 * An arm's rough position, that position's precision, the likelihood's skew from -1 to 1, its
 * constant, and whether it bounds x on one side only. All but the constant only steer samplers.
 */
array[] real arm_summary(real y, real n, int family) {
  if (family <= 3) {
    return binomial_summary(y, n, family);
  }
  return family == 4 ? poisson_summary(y, n) : normal_summary(y, n);
}

/** The risk, rate or mean at each x. */
vector arm_mean(vector x, int family) {
  if (family <= 3) {
    return link_risk(x, family);
  }
  return family == 4 ? exp(x) : x;
}

/** Its log odds, log or itself: the scale on which arms are compared. */
vector arm_canonical(vector x, int family) {
  return family <= 3 ? link_log_odds(x, family) : x;
}

/** On that scale, the mean of `arm_mean` over studies with x ~ normal(mu, sd). */
vector arm_marginal(vector mu, vector sd, int family, int approximate) {
  if (family <= 3) {
    return marginal_log_odds(mu, sd, family, approximate);
  }
  return family == 4 ? marginal_log_rate(mu, sd) : mu;
}
