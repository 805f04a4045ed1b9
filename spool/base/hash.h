#pragma once

#include <string>
#include <string_view>

namespace booth {

/// 128 bits of XXH3 as 32 hexadecimal digits: names content, but is no defence against forgery.
std::string content_hash(std::string_view bytes);

}  // namespace booth
