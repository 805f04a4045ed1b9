// The functions that CUDA's math library lacks.

// (exp(x) - 1) / x
__device__ double exprel(double x) { return x == 0 ? 1 : expm1(x) / x; }

// log(gamma(x)) less Stirling's approximation to it. Good to 1e-17 from x = 20 on.
static __device__ double stirling_remainder(double x) {
  const double t = 1 / (x * x);
  return (1.0 / 12 - t * (1.0 / 360 - t * (1.0 / 1260 - t * (1.0 / 1680 - t / 1188)))) / x;
}

// For positive a and b. Where gamma(a + b) would overflow, a difference of lgammas would lose three
// digits, so Stirling's formula is used with its large terms cancelled by hand.
__device__ double beta_function(double a, double b) {
  const double small = fmin(a, b), large = fmax(a, b), sum = a + b;
  if (sum < 170) return tgamma(large) / tgamma(sum) * tgamma(small);
  const double shared =
      (large - 0.5) * log1p(-small / sum) + stirling_remainder(large) - stirling_remainder(sum);
  if (small < 20) return tgamma(small) * pow(sum, -small) * exp(shared + small);
  const double two_pi = 6.283185307179586;
  return sqrt(two_pi / small) * pow(small / sum, small) * exp(shared + stirling_remainder(small));
}
