#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spool/base/wire.h"

// How decks and commands name data sets. Free of SQLite.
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
  int64_t number = 0;             ///< 3 for NAME.G0003V00, which has no `generation`.

  bool names_generation() const { return generation || number > 0; }
  /// Such as "NAME(-1)".
  std::string text() const;

  /// Whether it may change the catalogue, so that no other job may use the name meanwhile.
  bool is_exclusive() const {
    return status != DatasetStatus::shr || normal == Disposition::remove ||
           abnormal == Disposition::remove || limit;
  }
};

/// A lock that a job holds on a data set or a whole group, from its start to its end.
struct DatasetUse {
  std::string name;
  bool exclusive = false;
  uint32_t depth = 0;            ///< How many of the latest generations the job may look at.
  std::vector<int64_t> numbers;  ///< Generations that it names in full.
  BOOTH_FIELDS(name, exclusive, depth, numbers)
};

/// Reads NAME, NAME(0), NAME(-1), NAME(+1) or NAME.G0003V00, in any letter case. The status is
/// `shr`. The error has no message number.
Result<DatasetReference> parse_dataset_name(std::string_view text);

/// "NAME.G0003V00"; the name alone if `number` is 0.
std::string dataset_label(std::string_view name, int64_t number);

/// Adds what `reference` needs to `uses`, which stay sorted and hold each name once.
void add_use(std::vector<DatasetUse>& uses, const DatasetReference& reference);

}  // namespace booth
