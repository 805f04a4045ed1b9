#pragma once

#include "compiler/module/requests.h"

namespace booth {

/// Joins compiled units into one load module. A function or variable that is defined twice, used
/// and not defined, or declared with another type than it is defined with, is an error at its line.
ModuleReply link_units(const LinkRequest& request);

}  // namespace booth
