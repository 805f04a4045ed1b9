#pragma once

#include <string_view>

namespace booth {

/// The catalogue's part of the spool's second format.
inline constexpr std::string_view catalog_tables = R"sql(
)sql";

}  // namespace booth
