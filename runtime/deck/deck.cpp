#include "runtime/deck/deck.h"

#include <algorithm>

#include "runtime/deck/job_plan.h"
#include "runtime/deck/read_verbs.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

void check_device(const std::string& device, Reporter& reporter) {
  const std::string word = lower_case(device);
  if (device.empty() || has_word(device_words.known, word)) return;
  if (has_word(device_words.unsupported, word.substr(0, word.find(':')))) {
    reporter.report({}, Mistake::unsupported,
                    fmt::format("--device {} is not supported in this release", device));
  } else {
    reporter.report({}, Mistake::bad_value, fmt::format("--device {} names no device", device),
                    suggestion(word, words_of(device_words.known)));
  }
}

void check_overrides(const std::vector<Symbol>& overrides, const std::vector<JobPlan>& plans,
                     Reporter& reporter) {
  std::vector<std::string> declared;
  for (const JobPlan& plan : plans) {
    declared.insert(declared.end(), plan.declared().begin(), plan.declared().end());
  }
  for (const Symbol& symbol : overrides) {
    if (std::ranges::count(declared, symbol.name) > 0) continue;
    reporter.report({}, Mistake::undeclared,
                    fmt::format("--set {0}: no job has {0} in its `set` or `matrix`", symbol.name),
                    suggestion(symbol.name, declared));
  }
}

}  // namespace

struct Decks::Contents {
  DeckOptions options;
  NamedFiles files;
  std::vector<JobPlan> plans;
  std::vector<size_t> ends;  // For each plan, the members up to and including its own.
  std::vector<Diagnostic> diagnostics;
};

Decks Decks::read(const std::vector<Path>& files, const DeckOptions& options) {
  Decks decks;
  decks.contents_ = std::make_shared<Contents>();
  Contents& contents = *decks.contents_;
  contents.options = options;
  Reporter reporter;
  check_device(options.device, reporter);
  bool all_parsed = true;
  for (const Path& name : files) {
    const DeckFile& file = contents.files.load(name, reporter);
    all_parsed &= file.complete;
    if (file.complete && file.documents.empty()) {
      reporter.report({&file}, Mistake::no_job, "this file holds no job");
    }
    for (const Node* document : file.documents) {
      const JobPlan& plan =
          contents.plans.emplace_back(*document, contents.options, contents.files, reporter);
      for (size_t member = 0; member < plan.member_count(); ++member) {
        contents.files.start_member();
        plan.expand(member, contents.files, reporter);
      }
      contents.ends.push_back(decks.member_count() + plan.member_count());
    }
  }
  if (all_parsed) check_overrides(options.overrides, contents.plans, reporter);
  contents.files.refuse_overwriting(reporter);
  contents.diagnostics = reporter.diagnostics();
  if (!reporter.empty()) contents.ends.clear();
  return decks;
}

const std::vector<Diagnostic>& Decks::diagnostics() const { return contents_->diagnostics; }

size_t Decks::member_count() const { return contents_->ends.empty() ? 0 : contents_->ends.back(); }

Job Decks::member(size_t index) const {
  BOOTH_ASSERT(index < member_count());
  const std::vector<size_t>& ends = contents_->ends;
  const size_t plan = std::ranges::upper_bound(ends, index) - ends.begin();
  Reporter reporter;
  Job job = contents_->plans[plan].expand(index - (plan == 0 ? 0 : ends[plan - 1]),
                                          contents_->files, reporter);
  BOOTH_ASSERT(reporter.empty());
  return job;
}

}  // namespace booth
