#include "runtime/deck/settings.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/scratch_folder.h"

namespace booth {

// Settings are refused with a numbered message, or leave the scheduler something to work with.
void fuzz(std::string_view input) {
  static const ScratchFolder folder;
  const Result<Settings> settings = read_settings(folder.write("settings.yaml", input));
  if (!settings) return BOOTH_ASSERT(settings.error().message.find("BTH0") != std::string::npos);
  BOOTH_ASSERT(settings->cores != 0 && settings->memory_bytes != 0);
  for (const auto& [device, jobs] : settings->devices) BOOTH_ASSERT(jobs > 0);
}

}  // namespace booth
