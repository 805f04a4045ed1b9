#include <algorithm>

#include "runtime/data/npz.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/scratch_folder.h"

namespace booth {

// What can be read is the same after being written again.
void fuzz(std::string_view input) {
  static const ScratchFolder folder;
  set_memory_budget(64 << 20);  // A small archive may truly hold a huge array.
  const std::string path = folder.write("input.npz", input);
  for (const char* array : {"", "x"}) {
    const Result<Buffer> buffer = read_npz(path, array);
    if (!buffer || buffer->bytes().size() > 1 << 20) continue;
    const std::string copy = folder.path() / "copy.npz";
    BOOTH_ASSERT(write_npz(*buffer, "y", copy));
    BOOTH_ASSERT(std::ranges::equal(read_npz(copy, "y")->bytes(), buffer->bytes()));
  }
}

}  // namespace booth
