#pragma once

#include <cstdint>
#include <string>

namespace booth {

/// A mistake in a deck.
struct Diagnostic {
  std::string file;     ///< As the user named it. Empty for a mistake on the command line.
  uint32_t line = 0;    ///< From 1; 0 if it concerns the whole file.
  uint32_t column = 0;  ///< From 1, in characters.
  uint32_t width = 1;   ///< Characters to underline.
  std::string code;     ///< Such as "BTH0201E".
  std::string message;
  std::string text;  ///< The line.
  std::string hint;  ///< Such as "did you mean tolerance?"; may be empty.
};

/// Place, number and message, then the line with the place underlined, then the hint. Ends in a
/// newline.
std::string render(const Diagnostic& diagnostic);

}  // namespace booth
