#pragma once

#include "spool/catalog/pieces.h"
#include "spool/catalog/rows.h"

// What a command does to the catalogue, outside any job. Each change is synced, takes only short
// transactions, and is refused while a running job holds the name.
namespace booth {

/// The `number` of an Error that is the user's to mend, and no failure of booth's.
inline constexpr int refused = -1;

template <class... Arguments>
Error refusal(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return {fmt::format(format, std::forward<Arguments>(arguments)...), refused};
}

struct Holder {
  JobId job = 0;
  std::string job_name;
  bool exclusive = false;
};

/// The first of the running jobs that hold the name.
Result<std::optional<Holder>> find_holder(Database& database, const std::string& name);

/// Refuses a name that a running job may change, or with `exclusive`, that one holds at all.
Status check_free(Database& database, const std::string& name, bool exclusive);

/// One plain data set or generation. The refusal says what there is instead.
Result<Dataset> find_dataset(Database& database, const DatasetReference& reference);

/// What has been done.
struct Alteration {
  std::optional<Dataset> stored;
  std::vector<int64_t> removed;  ///< Numbers, rising; 0 for a plain data set.
};

Result<Alteration> import_dataset(Store& store, const DatasetReference& reference, Dataset content,
                                  const ContentWriter& writer, bool replace);

Result<Alteration> delete_dataset(Store& store, const DatasetReference& reference);

/// Takes the oldest generations first, so that what an interruption leaves is a shorter group.
Result<Alteration> delete_group(Store& store, const std::string& name);

/// Makes the group if need be, and rolls off what is past the limit.
Result<Alteration> limit_group(Store& store, const std::string& name, uint32_t limit);

}  // namespace booth
