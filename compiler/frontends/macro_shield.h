#pragma once

namespace clang {
class Preprocessor;
}

namespace booth {

/// Hides the user's macros while one of our headers is read, so that `define: {T: float}` or
/// `#define width 16` cannot rewrite it. `assert`, `NDEBUG` and names that begin with `_` stay.
void shield_our_headers(clang::Preprocessor& preprocessor);

}  // namespace booth
