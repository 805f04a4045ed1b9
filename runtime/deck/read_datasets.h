#pragma once

#include "runtime/deck/member_reader.h"

namespace booth {

/// What the key that names a data set can do with it.
enum class DatasetRole : uint8_t {
  read,     ///< `expect`, or a load module.
  written,  ///< By `copy`.
  linked,   ///< Written by `link`, and so never appended to.
  either,   ///< A buffer.
  /// A kernel's buffer with neither shape nor source, which can only be read or updated.
  shapeless,
};

/// `NAME`, `NAME(0)`, `NAME(-1)` or `NAME(+1)`, which `value` holds at `place`.
std::optional<DatasetReference> read_dataset_name(std::string_view text, DeckValue value,
                                                  const Place& place, MemberReader& reader);

/// `dsn`, with its `disp` and `limit`; nothing if there is no `dsn`. Notes the use.
std::optional<DatasetReference> read_dataset(const Fields& fields, DatasetRole role,
                                             MemberReader& reader);

}  // namespace booth
