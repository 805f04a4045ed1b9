#pragma once

// mpfr.h declares its intmax_t functions only after this.
#include <cstdint>

#include <mpfr.h>

namespace booth {

/// An MPFR number of the default precision, rounded in the default mode.
class Big {
 public:
  Big(double value = 0) { mpfr_init_set_d(number_, value, MPFR_RNDN); }
  Big(const Big& other) { mpfr_init_set(number_, other.number_, MPFR_RNDN); }
  Big& operator=(Big other) {
    mpfr_swap(number_, other.number_);
    return *this;
  }
  ~Big() { mpfr_clear(number_); }

  /// What one of MPFR's functions gives for these operands.
  template <class Function, class... Operands>
  static Big of(Function function, const Operands&... operands) {
    Big result;
    function(result.number_, unwrap(operands)..., mpfr_get_default_rounding_mode());
    return result;
  }

  double to_double() const { return mpfr_get_d(number_, mpfr_get_default_rounding_mode()); }
  float to_float() const { return mpfr_get_flt(number_, mpfr_get_default_rounding_mode()); }

 private:
  static mpfr_srcptr unwrap(const Big& operand) { return operand.number_; }
  template <class Operand>
  static Operand unwrap(const Operand& operand) {
    return operand;
  }

  mpfr_t number_;
};

inline Big operator+(const Big& a, const Big& b) { return Big::of(mpfr_add, a, b); }
inline Big operator-(const Big& a, const Big& b) { return Big::of(mpfr_sub, a, b); }
inline Big operator*(const Big& a, const Big& b) { return Big::of(mpfr_mul, a, b); }
inline Big operator/(const Big& a, const Big& b) { return Big::of(mpfr_div, a, b); }
inline Big operator-(const Big& a) { return Big::of(mpfr_neg, a); }

}  // namespace booth
