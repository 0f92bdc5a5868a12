// The Poisson family: events in a person-time, with x the log rate.
// families.stan says what these functions must do.

vector poisson_kernel(vector x, real events, real time) {
  return events * x - time * exp(x);
}

tuple(vector, vector) poisson_derivatives(vector x, real events, real time) {
  vector[rows(x)] expected = time * exp(x);
  return (events - expected, expected);
}

/** With 0.5 added to the events. */
array[] real poisson_summary(real events, real time) {
  return {log((events + 0.5) / time), events + 0.5, -1, events * log(time) - lgamma(events + 1),
          events == 0};
}

vector poisson_kernels(vector log_rate, data vector events, data vector time) {
  return events .* log_rate - time .* exp(log_rate);
}

/** The log of the mean rate, held below 300 so that differences of rates stay finite. */
vector marginal_log_rate(vector mu, vector sd) {
  return fmin(mu + sd .* sd / 2, 300);
}
