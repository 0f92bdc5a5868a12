// The normal family: an observed mean of known precision, with x the true mean.
// families.stan says what these functions must do.

vector normal_kernel(vector x, real observed, real precision) {
  return -0.5 * precision * square(x - observed);
}

array[] real normal_summary(real observed, real precision) {
  return {observed, precision, 0, 0.5 * log(precision / (2 * pi())), 0};
}

vector normal_kernels(vector x, data vector observed, data vector precision) {
  return -0.5 * precision .* square(x - observed);
}
