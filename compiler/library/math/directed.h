// Arithmetic in a named rounding mode. The processor's mode never changes: each operation rounds
// to nearest, finds on which side the exact result lies, and steps there if the mode asks it to.
#pragma once

#include "compiler/library/math/exact.h"
#include "compiler/library/math/pair.h"

namespace booth::math {

enum class Rounding { toward_zero, up, down };

/// `error` has the sign of the exact result less `nearest`; zero or NaN if there is none.
template <class T>
T directed(Rounding mode, T nearest, T error) {
  const bool inward = mode == Rounding::toward_zero;
  const bool up = error > 0 && (mode == Rounding::up || (inward && nearest < 0));
  const bool down = error < 0 && (mode == Rounding::down || (inward && nearest > 0));
  return up || down ? neighbour(nearest, up) : nearest;
}

/// The zero that is left when terms with these signs cancel.
template <class T>
T zero_sum(Rounding mode, T a, T b) {
  return from_bits<T>(mode == Rounding::down ? sign_of(a) | sign_of(b) : sign_of(a) & sign_of(b));
}

/// Errors are found between fractions, where they cannot underflow.
template <class T>
struct Scaled {
  explicit Scaled(T x) { fraction = frexp(x, &exponent); }

  int exponent = 0;
  T fraction;
};

template <class T>
T add(Rounding mode, T a, T b) {
  const bool a_is_larger = fabs(a) > fabs(b);
  const T error = ordered_sum(a_is_larger ? a : b, a_is_larger ? b : a).low;
  return a + b == 0 ? zero_sum(mode, a, b) : directed(mode, a + b, error);
}

template <class T>
T multiply(Rounding mode, T a, T b) {
  const Scaled left(a);
  const Scaled right(b);
  const T product = ldexp(a * b, -left.exponent - right.exponent);
  return directed(mode, a * b, fma(left.fraction, right.fraction, -product));
}

template <class T>
T divide(Rounding mode, T a, T b) {
  const Scaled top(a);
  const Scaled bottom(b);
  const T quotient = ldexp(a / b, bottom.exponent - top.exponent);
  return directed(mode, a / b,
                  flip_sign(fma(-quotient, bottom.fraction, top.fraction), sign_of(b)));
}

template <class T>
T square_root(Rounding mode, T x) {
  const T scale = x < 1 ? two_to<T>(60) : 1;
  const T root = sqrt(x) * scale;
  return directed(mode, sqrt(x), fma(-root, root, x * scale * scale));
}

template <class T>
T multiply_add(Rounding mode, T a, T b, T c) {
  const Scaled left(a);
  const Scaled right(b);
  const Scaled addend(c);
  const int exponent = left.exponent + right.exponent;
  const Pair<T> product = exact_product(left.fraction, right.fraction);
  // An addend far below the product matters only by its sign.
  const int gap = clamp(addend.exponent - exponent, -3 * fraction_bits<T>, bias<T>);

  // Boldo and Muller's exact error of a fused multiply-add.
  const T nearest = fma(a, b, c);
  const Pair<T> lower = exact_sum(addend.fraction * two_to<T>(gap), product.low);
  const Pair<T> upper = exact_sum(product.high, lower.high);
  const T error = ((upper.high - ldexp(nearest, -exponent)) + upper.low) + lower.low;

  const T lost = nearest == c && is_finite(c) ? product.high : error;
  const bool cancelled = nearest == 0 && lost == 0;
  return cancelled ? zero_sum(mode, product.high, c) : directed(mode, nearest, lost);
}

}  // namespace booth::math
