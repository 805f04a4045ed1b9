#pragma once

#include <span>
#include <string_view>

#include "spool/store/database.h"

namespace booth {

/// Entry N takes a spool from version N to N + 1. A released entry never changes.
std::span<const std::string_view> spool_migrations();

/// Brings the database to the last version, whole or not at all. Refuses a later version, and a
/// database that is not a spool.
Status migrate(Database& database, std::span<const std::string_view> migrations);

}  // namespace booth
