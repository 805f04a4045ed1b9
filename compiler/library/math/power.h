// Powers, roots and norms.
#pragma once

#include "compiler/library/math/exponential.h"
#include "compiler/library/math/host.h"
#include "compiler/library/math/logarithm.h"

namespace booth::math {

/// e^(y log x), so that 0^0 and every negative x give NaN.
template <class T>
T powr(T x, T y) {
  return exp(precise_log(x) * y);
}

template <class T>
T pow(T x, T y) {
  // Kernels write squares this way, and the constant removes all the rest.
  if (y == 2) [[unlikely]] {
    return x * x;
  }
  const T a = fabs(x);
  T result = powr(a, y);
  if (has_sign(x) || is_nan(result)) [[unlikely]] {
    const bool no_real_root = x < 0 && a < infinity<T> && (trunc(y) != y);
    const bool is_one = y == 0 || x == 1 || (a == 1 && (fabs(y) == infinity<T>));
    result = is_odd(y) ? copysign(result, x) : result;
    result = is_one ? 1 : no_real_root ? not_a_number<T> : result;
  }
  return result;
}

template <class T>
T pown(T x, int n) {
  return static_cast<T>(pow<double>(x, n));
}

template <class T>
T rootn(T x, int n) {
  const double high = 1.0 / n;
  const Pair<double> exponent = {high, fma(-high, n, 1) * high};
  const auto root = static_cast<T>(exp(precise_log<double>(fabs(x)) * exponent));
  if (n % 2 != 0) return copysign(root, x);
  return n == 0 || x < 0 ? not_a_number<T> : root;
}

/// Without AVX-512 the estimate needs a longer refinement and a branch for denormals. In an n-body
/// loop on Zen 3 that was 15% slower than this, since the divider works beside the multipliers.
template <class T>
T rsqrt(T x) {
  return 1 / sqrt(x);
}

/// One Newton step on AVX-512's estimate.
inline float rsqrt_from_estimate(float x) {
  const float estimate = __booth_rsqrt_estimate(x);
  const float residue = fma(-x * estimate, estimate, 1);
  // At zero and infinity the residue is NaN, and any positive one leaves the estimate as it is.
  return fma(estimate / 2, residue < 1 ? residue : 1, estimate);
}

/// |x| as `reduced * 8^thirds`, with `inverse_root` close to reduced^(-1/3).
template <class T>
struct CubeParts {
  bool ordinary;  ///< x is finite and not zero.
  Octaves<T> thirds;
  T reduced;
  T inverse_root;
};

/// Improves y, which is near x^(-1/3), to three times as many bits.
template <class T>
T refine_inverse_cube_root(T y, T x) {
  const T residue = fma(-x * y, y * y, 1);
  return fma(y, residue * fma(residue, T{2} / 9, T{1} / 3), y);
}

template <class T>
CubeParts<T> cube_parts(T x) {
  const auto [n, f] = log_parts(fabs(x));
  const Octaves thirds(n, T{1} / 3);
  const T spare = fma(thirds.count(), -3, n);
  const T reduced = (1 + f) * (spare < 0 ? T{0.5} : spare > 0 ? 2 : 1);
  // (1 + f)^(-1/3) to 11 bits, and the parabola through 2^(-spare/3) at -1, 0 and 1.
  T root = polynomial(f, {0.9997787f, -0.33467078f, 0.23771949f, -0.1585299f},
                      {0.9997786834749051, -0.3346707739365429, 0.23771954987252872,
                       -0.15853002288514478}) *
           polynomial(spare, {T{1}, static_cast<T>(-0.23311026), static_cast<T>(0.026810788)});
  if constexpr (!is_float<T>) root = refine_inverse_cube_root(root, reduced);
  return {is_finite(n), thirds, reduced, refine_inverse_cube_root(root, reduced)};
}

template <class T>
T cbrt(T x) {
  const CubeParts<T> parts = cube_parts(x);
  const T slope = parts.inverse_root * parts.inverse_root;
  const T root = parts.reduced * slope;
  // A Newton step on the exact residue, so that a perfect cube gets its root.
  const Pair<T> square = exact_product(root, root);
  const T residue = fma(-square.low, root, fma(-square.high, root, parts.reduced));
  const T result = fma(residue, slope * (T{1} / 3), root) * parts.thirds.power(0);
  return parts.ordinary ? copysign(result, x) : x;
}

template <class T>
T rcbrt(T x) {
  const CubeParts<T> parts = cube_parts(x);
  const T dividend = parts.ordinary ? copysign(parts.inverse_root, x) : 1;
  return dividend / (parts.ordinary ? parts.thirds.power(0) : x);
}

/// A sum of squares, of values that were scaled to keep it in range.
template <class T>
struct Squares {
  bool infinite;  ///< One value was, which outweighs a NaN in another.
  T scale;
  T inverse_scale;
  Pair<T> sum;
};

template <class T>
Squares<T> sum_of_squares(int count, const T* values) {
  T largest = smallest_normal<T>;
  for (int index = 0; index < count; ++index) largest = at_least(largest, fabs(values[index]));
  const Bits<T> octave = bits(at_most(largest, two_to<T>(bias<T> - 1))) & ~fraction_mask<T>;
  Squares<T> squares = {.infinite = largest == infinity<T>,
                        .scale = from_bits<T>(2 * bits(T{1}) - octave),
                        .inverse_scale = from_bits<T>(octave),
                        .sum = {0}};
  for (int index = 0; index < count; ++index) {
    const T scaled = values[index] * squares.scale;
    const Pair<T> square = exact_product(scaled, scaled);
    squares.sum = index == 0 ? square : squares.sum + square;
  }
  return squares;
}

template <class T>
T norm(int count, const T* values) {
  const Squares<T> squares = sum_of_squares(count, values);
  const T result = sqrt(squares.sum.high + squares.sum.low) * squares.inverse_scale;
  return squares.infinite ? infinity<T> : result;
}

template <class T>
T rnorm(int count, const T* values) {
  const Squares<T> squares = sum_of_squares(count, values);
  const T estimate = rsqrt(squares.sum.high);
  const Pair<T> root = squares.sum * estimate;
  const T residue = fma(-root.low, estimate, fma(-root.high, estimate, 1));
  const T result = fma(estimate / 2, residue, estimate) * squares.scale;
  return squares.infinite ? 0 : squares.sum.high == 0 ? infinity<T> : result;
}

}  // namespace booth::math
