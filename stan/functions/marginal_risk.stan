// An arm's marginal risk: the mean of its risk over studies with x ~ normal(mu, sd).
// Needs binomial.stan. The trapezoid rule converges geometrically on these integrands; the steps
// below keep the relative error under 1e-4.

/** log of the logit link's marginal risk, for mu <= 0. */
vector log_marginal_logistic(vector mu, vector sd) {
  int B = rows(mu);
  real widest = max(sd);
  real h = fmin(0.8, 1.7 / widest);
  // E expit(X) = exp(mu + sd^2 / 2) E expit(X'), where X' has mean -mu - sd^2. Of the two, the
  // one with the larger mean keeps a tiny risk's integrand within reach of the nodes.
  vector[B] variance = sd .* sd;
  vector[B] centre = fmax(mu, -mu - variance);
  vector[B] odds_against = exp(-centre + 5.2 * sd);
  vector[B] decay = exp(-h * sd);
  vector[B] total = zeros_vector(B);
  real z = -5.2;
  real last = 5.2 + h + fmax(max(-centre ./ sd), 0);
  while (z < last) {
    total += exp(-0.5 * z * z) / (1 + odds_against);
    odds_against .*= decay;
    z += h;
  }
  return log(total * (h / sqrt(2 * pi()))) + fmin(mu + variance / 2, 0);
}

/** logit of the cloglog link's marginal risk. */
vector marginal_log_odds_cloglog(vector mu, vector sd) {
  int B = rows(mu);
  real widest = max(sd);
  real h = fmin(0.6, 0.8 / widest);
  vector[B] risk = zeros_vector(B);
  vector[B] no_risk = zeros_vector(B);
  real z = -8;
  // The risk's integrand peaks at z = sd, or sooner where the hazard reaches 1.
  real last = 6 + fmin(fmax(max(fmin(sd, -mu ./ sd)), 0), 30);
  while (z < last) {
    vector[B] hazard = exp(mu + z * sd);
    vector[B] survival = exp(-hazard);
    no_risk += exp(-0.5 * z * z) * survival;
    // Where 1 - survival rounds to nothing, the risk is the hazard.
    risk += exp(-0.5 * z * z) * fmin(hazard, 1 - survival + 1e-15);
    z += h;
  }
  return log(risk) - log(no_risk);
}

/**
 * logit of the marginal risk, held within +-300 so that ratios of risks stay finite.
 * `approximate` selects, for the logit link, the approximation of Zeger, Liang and Albert.
 */
vector marginal_log_odds(vector mu, vector sd, int link, int approximate) {
  int B = rows(mu);
  vector[B] result;
  if (link != 2 && !approximate && B >= 64 && max(sd) > 8) {
    // The largest SD sets the step for all, so the few that are wide go apart.
    array[B] int order = sort_indices_asc(sd);
    array[B - B %/% 8] int narrow = order[ : B - B %/% 8];
    array[B %/% 8] int wide = order[size(narrow) + 1 : ];
    if (sd[narrow[size(narrow)]] < max(sd) / 2) {
      result[narrow] = marginal_log_odds(mu[narrow], sd[narrow], link, 0);
      result[wide] = marginal_log_odds(mu[wide], sd[wide], link, 0);
      return result;
    }
  }
  if (link == 2) {
    result = link_log_odds(mu ./ sqrt(1 + sd .* sd), 2);
  } else if (link == 3) {
    result = marginal_log_odds_cloglog(mu, sd);
  } else if (approximate) {
    result = mu ./ sqrt(1 + square(16 * sqrt(3) / (15 * pi())) * sd .* sd);
  } else {
    vector[B] log_smaller = log_marginal_logistic(-abs(mu), sd);
    result = log_smaller - log(1 - exp(log_smaller));
    for (b in 1 : B) {
      result[b] *= mu[b] > 0 ? -1 : 1;
    }
  }
  return fmin(fmax(result, -300), 300);
}
