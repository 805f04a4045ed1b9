#include "tests/support/scratch_folder.h"

#include <cstdlib>

namespace booth {

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "booth-test-XXXXXX";
  BOOTH_ASSERT(mkdtemp(name.data()) != nullptr);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Path ScratchFolder::write(const Path& name, std::string_view text) const {
  BOOTH_ASSERT(replace_file(path_ / name, text, Durability::cache));
  return path_ / name;
}

}  // namespace booth
