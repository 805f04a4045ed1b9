#pragma once

#include <functional>

#include "spool/base/files.h"

namespace booth {

/// As replace_file, for content that is not one string. `write` is given the descriptor of a draft,
/// and what errors should call it.
Status replace_file_by(const Path& path,
                       const std::function<Status(int descriptor, std::string_view what)>& write,
                       Durability durability = Durability::synced);

}  // namespace booth
