#include "spool/base/result.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace booth {

Error os_error(std::string_view doing) {
  const int cause = errno;
  return {fmt::format("cannot {}: {}", doing, std::generic_category().message(cause)), cause};
}

void bug(std::string_view what, std::source_location where) {
  fmt::print(stderr, "booth has a bug at {}:{}: {}\n", where.file_name(), where.line(), what);
  std::abort();
}

}  // namespace booth
