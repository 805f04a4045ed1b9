#pragma once

#include <cstdint>
#include <string_view>

namespace booth {

/// Each fuzzer defines this. It must survive any bytes, and asserts what must hold of them.
void fuzz(std::string_view input);

}  // namespace booth
