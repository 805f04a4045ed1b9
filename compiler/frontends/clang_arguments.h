#pragma once

#include <string>
#include <vector>

#include "compiler/frontends/listing.h"

namespace booth {

/// The command line of Clang's front end for `request`. What a step's `define`, `include` and
/// `options` may not say is an error in `listing`.
std::vector<std::string> clang_arguments(const CompileRequest& request, Listing& listing);

}  // namespace booth
