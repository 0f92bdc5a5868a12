/**
 * What turns the normal log prior of one term's contrasts into a t's; see heavy_effect.
 * `scatter` is the sum of squares of its K coefficients about their average.
 */
vector heavy_tail(vector scatter, int K, data vector heavy_effect) {
  real df = heavy_effect[1];
  return scatter / square(heavy_effect[3])
         - (df + K - 1) / 2 * log(1 + 2 / (df * square(heavy_effect[2])) * scatter);
}
