#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace booth {

/// The length of the well-formed UTF-8 character that `bytes` starts with; 0 if there is none.
size_t character_bytes(std::string_view bytes);

/// Whether a byte of UTF-8 is the first of its character.
constexpr bool begins_character(char byte) { return (byte & 0xC0) != 0x80; }

size_t characters_in(std::string_view text);

/// Whether `bytes` is UTF-8 with no NUL.
bool is_text(std::string_view bytes);

/// The lines of `text`, each with its newline. The last may have none.
std::vector<std::string_view> lines_of(std::string_view text);

/// `line` without its newline.
std::string_view chomp(std::string_view line);

/// "1 step", "2 steps".
std::string counted(uint64_t count, std::string_view noun);

/// Three digits and a unit: "41.2 us", "1.50 s"; from a minute up, "2m05s" and "3h20m".
std::string duration_text(double seconds);

}  // namespace booth
