#pragma once

#include "spool/catalog/by_hand.h"

// What `booth catalog` prints.
namespace booth {

/// `pattern` has * and ? in it, or else is a name or the first parts of one. Empty for all.
Status put_catalog_list(Database& database, std::string_view pattern, bool json);

/// A group with all its generations, or one data set with its first values.
Status put_catalog_entry(Store& store, const DatasetReference& reference, bool json);

std::string dataset_json(std::string_view name, const Dataset& dataset);

}  // namespace booth
