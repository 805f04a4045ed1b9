#include <algorithm>

#include "runtime/data/description.h"
#include "runtime/data/npy.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/scratch_folder.h"

namespace booth {

// What can be read converts to any type or is refused, and is the same after being written again.
void fuzz(std::string_view input) {
  static const ScratchFolder folder;
  const std::string path = folder.write("input.npy", input);
  const Result<Buffer> buffer = read_npy(path);
  if (!buffer) return;
  const auto type = static_cast<ScalarType>(input.size() % scalar_type_names.size());
  const Result<Buffer> converted = make_buffer({FileData{path}}, type, "x", {});
  BOOTH_ASSERT(!converted || converted->shape() == buffer->shape());
  BOOTH_ASSERT(save_buffer(*buffer, "x", path));
  BOOTH_ASSERT(std::ranges::equal(read_npy(path)->bytes(), buffer->bytes()));
}

}  // namespace booth
