#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spool/base/wire.h"

// What decks, steps and the catalogue say to each other about data sets. Free of SQLite.
namespace booth {

enum class DatasetStatus : uint8_t { shr, old, mod, fresh };  // `fresh` is the deck's `new`.
enum class Disposition : uint8_t { unsaid, keep, remove };    // `remove` is the deck's `delete`.

/// `dsn` and `disp`, with the default status filled in.
struct DatasetReference {
  std::string name;               ///< In upper case, without its generation.
  std::optional<int> generation;  ///< 0 is the latest, -1 the one before, +1 a new one.
  DatasetStatus status = DatasetStatus::shr;
  Disposition normal = Disposition::unsaid;
  Disposition abnormal = Disposition::unsaid;
  std::optional<uint32_t> limit;  ///< `limit`: how many generations the group keeps.

  /// Whether it may change the catalogue, so that no other job may use the name meanwhile.
  bool is_exclusive() const {
    return status != DatasetStatus::shr || normal == Disposition::remove ||
           abnormal == Disposition::remove;
  }
};

/// A lock that a job holds on a data set or a whole group, from its start to its end.
struct DatasetUse {
  std::string name;
  bool exclusive = false;
  BOOTH_FIELDS(name, exclusive)
};

/// The job's data sets as they stood when it first started, with what its ended steps have done.
struct CatalogView {
  BOOTH_FIELDS()
};

/// Something that a step wants done to the catalogue when its job ends.
struct DatasetChange {
  std::string name;
  BOOTH_FIELDS(name)
};

}  // namespace booth
