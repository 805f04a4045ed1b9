#pragma once

#include "runtime/cli/commands.h"

namespace booth {

struct CatalogArguments {
  std::vector<std::string> words;  ///< The action and its operands.
  std::string column;
  std::string type;
  bool raw = false;
  bool replace = false;
  bool all = false;
  bool json = false;
};

Result<ExitStatus> catalog_command(const CatalogArguments& arguments);

}  // namespace booth
