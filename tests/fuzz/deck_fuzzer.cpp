#include "runtime/deck/deck.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/scratch_folder.h"

namespace booth {
namespace {

// What each condition says of a few made-up pasts.
std::string answers(const Job& job) {
  std::string all;
  const auto ask = [&](const Control& control) {
    for (int past = 0; control.condition && past < 4; ++past) {
      const auto of_steps = [&](StepRange steps) {
        BOOTH_ASSERT(steps.first < steps.end && steps.end <= job.steps.size());
        const int code = (past + steps.first) % 4;
        return Outcomes{code > 0, 4 * code, code == 3 ? "G0C4" : "", code > 1};
      };
      const ConditionFacts facts{
          of_steps({0, 1}), of_steps, [&](const std::string& name) { return name.size() % 2 == 1; },
          [&](const DatasetReference& dataset) { return dataset.text().size() % 2 == 1; }};
      all += *control.condition->holds(facts) ? 'T' : 'F';
    }
  };
  for (const Step& step : job.steps) ask(step.control);
  for (const Call& call : job.calls) ask(call.control);
  return all;
}

// Other jobs are not there to wait for, once it stands alone.
Job alone(Job job) {
  if (job.after.empty()) return job;
  job.after.clear();
  job.steps = {{.name = "S", .action = HostStep{.script = "true"}}};
  job.calls.clear();
  return job;
}

}  // namespace

// A deck is either refused with messages, or gives the same job from its snapshot and expands to a
// deck that means the same.
void fuzz(std::string_view input) {
  static const ScratchFolder folder;
  [[maybe_unused]] static const Path files[] = {
      folder.write("saxpy.cu", ""), folder.write("t.csv", "x,y\n1,2\n"),
      folder.write("p.proc",
                   "proc: P\nparams: {N: 1, IN: ~}\nsteps:\n"
                   "- {name: GO, shell: a, if: N > 1, dd: {x: {from: $IN}}}\n"
                   "- {name: V, validate: GO.x, expect: $IN + $N, if: GO.run}\n")};
  const DeckOptions options{.installed_procedures = Path(BOOTH_SOURCE_DIR) / "procs"};
  Job job;
  uint64_t ordinal = 0;
  const Decks decks =
      Decks::read({folder.write("input.job", input)}, options, [&](const Job& member, uint64_t at) {
        job = member;
        ordinal = at;
      });
  for (const Diagnostic& diagnostic : decks.diagnostics()) {
    BOOTH_ASSERT(!render(diagnostic).empty());
  }
  BOOTH_ASSERT(decks.diagnostics().empty() == (decks.member_count() > 0));
  if (decks.member_count() == 0) return;
  BOOTH_ASSERT(deck_text(*Decks::restore(decks.snapshot())->restored(ordinal)) == deck_text(job));

  job = alone(std::move(job));
  const std::string expanded = deck_text(job);
  const Decks again = Decks::read({folder.write("input.job", expanded)}, options);
  for (const Diagnostic& diagnostic : again.diagnostics()) bug(render(diagnostic));
  const Job same = again.member(0);
  if (deck_text(same) != expanded) bug(expanded + "became\n" + deck_text(same));
  BOOTH_ASSERT(answers(same) == answers(job));
}

}  // namespace booth
