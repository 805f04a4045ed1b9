#include "runtime/deck/deck.h"
#include "spool/base/hash.h"
#include "tests/fuzz/fuzzer.h"

namespace booth {

// The input is what follows a snapshot's checksum, so that damage gets past it.
void fuzz(std::string_view input) {
  const Result<Decks> decks = Decks::restore("\1" + content_hash(input) + std::string(input));
  if (!decks) return;
  for (const uint64_t ordinal : {uint64_t{0}, uint64_t{1}, uint64_t{1} << 32}) {
    const Result<Job> job = decks->restored(ordinal);
    BOOTH_ASSERT(job ? !job->steps.empty() && !deck_json(*job).empty()
                     : !job.error().message.empty());
  }
}

}  // namespace booth
