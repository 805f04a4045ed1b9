#pragma once

#include "spool/base/result.h"

namespace booth {

/// "<prefix>: <cause>", with the cause's errno, which tells an abend from RC 12.
template <class... Arguments>
Error prefixed(const Error& cause, fmt::format_string<Arguments...> prefix,
               Arguments&&... arguments) {
  return {fmt::format(prefix, std::forward<Arguments>(arguments)...) + ": " + cause.message,
          cause.number};
}

}  // namespace booth
