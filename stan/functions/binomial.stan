// The binomial family, under each link: 1 logit, 2 probit, 3 cloglog.
// families.stan says what the functions called binomial_* must do.

/** A pass of its own: fused with a log or a division, it is a chain too long for the processor. */
vector one_plus_exp(vector x) {
  return 1 + exp(x);
}

/** The risk at each x. */
vector link_risk(vector x, int link) {
  if (link == 1) {
    return inv(one_plus_exp(-x));
  }
  return link == 2 ? 0.5 * erfc(-x / sqrt2()) : -expm1(-exp(x));
}

/** log(Phi(x)); its asymptotic series takes over before erfc underflows. */
vector log_Phi(vector x) {
  vector[rows(x)] result;
  for (i in 1 : rows(x)) {
    result[i] = x[i] > -35 ? log(0.5 * erfc(-x[i] / sqrt2()))
                : std_normal_lpdf(x[i] | ) - log(-x[i]) - inv_square(x[i]);
  }
  return result;
}

/** log(risk) at each x. */
vector link_log_risk(vector x, int link) {
  if (link == 1) {
    return -log(one_plus_exp(-x));
  }
  return link == 2 ? log_Phi(x) : log(-expm1(-exp(fmax(x, -700))));
}

/** log(1 - risk) at each x. */
vector link_log_no_risk(vector x, int link) {
  return link == 3 ? -exp(fmin(x, 100)) : link_log_risk(-x, link);
}

/** logit(risk) at each x. */
vector link_log_odds(vector x, int link) {
  if (link == 1) {
    return x;
  }
  return link_log_risk(x, link) - link_log_no_risk(x, link);
}

vector binomial_kernel(vector x, real events, real n, int link) {
  if (link == 1) {
    // Written so that exp() overflows only where the likelihood is nil.
    if (2 * events <= n) {
      return events * x - n * log(one_plus_exp(x));
    }
    return (events - n) * x - n * log(one_plus_exp(-x));
  }
  if (events == 0) {
    return n * link_log_no_risk(x, link);
  }
  return events * link_log_risk(x, link) + (n - events) * link_log_no_risk(x, link);
}

tuple(vector, vector) binomial_derivatives(vector x, real events, real n, int link) {
  int B = rows(x);
  if (link == 1) {
    vector[B] risk = link_risk(x, 1);
    return (events - n * risk, n * risk .* (1 - risk));
  }
  if (link == 2) {
    vector[B] density = exp(-0.5 * x .* x) / sqrt(2 * pi());
    vector[B] up = density ./ link_risk(x, 2);
    vector[B] down = density ./ link_risk(-x, 2);
    return (events * up - (n - events) * down,
            events * up .* (up + x) + (n - events) * down .* (down - x));
  }
  vector[B] hazard = exp(x);
  vector[B] up = hazard ./ expm1(hazard);
  return (events * up - (n - events) * hazard,
          events * fmax(up .* (hazard + up - 1), 0) + (n - events) * hazard);
}

/** With 0.5 added to each cell. */
array[] real binomial_summary(real events, real n, int link) {
  real risk = (events + 0.5) / (n + 1.0);
  real x = link == 1 ? logit(risk) : link == 2 ? inv_Phi(risk) : log(-log1m(risk));
  real slope = link == 1 ? risk * (1 - risk)
               : link == 2 ? exp(std_normal_lpdf(x | )) : -(1 - risk) * log1m(risk);
  return {x, n * square(slope) / (risk * (1 - risk)), (2 * events - n) / (n + 1),
          lchoose(n, events), events == 0 || events == n};
}

vector binomial_kernels(vector log_odds, data vector events, data vector n) {
  return events .* log_odds - n .* log1p_exp(log_odds);
}
