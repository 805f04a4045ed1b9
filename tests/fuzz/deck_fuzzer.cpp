#include "runtime/deck/deck.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/scratch_folder.h"

namespace booth {

// A deck is either refused with messages, or expands to a deck that is accepted too.
void fuzz(std::string_view input) {
  static const ScratchFolder folder;
  [[maybe_unused]] static const Path source = folder.write("saxpy.cu", "");
  const DeckOptions options{.installed_procedures = Path(BOOTH_SOURCE_DIR) / "procs"};
  const Decks decks = Decks::read({folder.write("input.job", input)}, options);
  for (const Diagnostic& diagnostic : decks.diagnostics()) {
    BOOTH_ASSERT(!render(diagnostic).empty());
  }
  BOOTH_ASSERT(decks.diagnostics().empty() == (decks.member_count() > 0));
  if (decks.member_count() == 0) return;
  const std::string expanded = deck_text(decks.member(decks.member_count() - 1));
  const Decks again = Decks::read({folder.write("input.job", expanded)}, options);
  for (const Diagnostic& diagnostic : again.diagnostics()) bug(render(diagnostic));
  BOOTH_ASSERT(deck_text(again.member(0)) == expanded);
}

}  // namespace booth
