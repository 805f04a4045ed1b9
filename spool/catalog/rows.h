#pragma once

#include "spool/catalog/catalog_view.h"
#include "spool/store/store.h"

// The catalogue's tables. Call these inside a transaction.
namespace booth {

inline constexpr uint32_t default_generation_limit = 1000;

struct Group {
  int64_t last = 0;  ///< The highest number given out.
  uint64_t generations = 0;
  uint32_t limit = default_generation_limit;
};

Result<std::optional<Group>> read_group(Database& database, const std::string& name);
Result<std::optional<Dataset>> read_dataset(Database& database, const std::string& name,
                                            int64_t number);

/// What `use` names, as it stands now.
Result<NameView> read_name(Database& database, const DatasetUse& use);

/// The columns that `dataset_of` reads, which leaves the pieces out.
inline constexpr std::string_view dataset_columns =
    "number, type, shape, extension, stamp, job, job_name, step, written";
Dataset dataset_of(Row row);

/// "[3,4]"; none for what is no array.
std::optional<std::string> shape_json(const Dataset& dataset);

/// Changes the catalogue, keeping each group's count true and minding the files that are let go.
class CatalogWriter {
 public:
  explicit CatalogWriter(Store& store) : store_(store), database_(store.database()) {}

  /// Adds or replaces a data set. A generation makes its group.
  Status put(const std::string& name, const Dataset& dataset);
  Status remove(const std::string& name, int64_t number);
  /// Makes the group if need be.
  Status set_limit(const std::string& name, uint32_t limit);
  /// Removes the oldest generations until `kept` are left, but no more than `most`. Returns their
  /// numbers.
  Result<std::vector<int64_t>> roll_off(const std::string& name, uint64_t kept, uint64_t most);

  void let_go(std::string file) { let_go_.push_back(std::move(file)); }
  /// Call it last. The files that were let go and that nothing else wants become litter, to be
  /// removed once the commit is synced.
  Result<std::vector<Path>> finish();

 private:
  Status forget_removed_litter();

  Store& store_;
  Database& database_;
  std::vector<std::string> let_go_;
};

/// The spool's encoded values begin with this, which must change with their fields.
inline constexpr char stored_form = 1;

template <class T>
std::string encode_stored(const T& value) {
  return stored_form + encode(value);
}

template <class T>
Result<T> decode_stored(std::string_view bytes) {
  if (!bytes.starts_with(stored_form)) return error("the catalogue has a record of unknown form");
  return decode<T>(bytes.substr(1), "a record of the catalogue");
}

}  // namespace booth
