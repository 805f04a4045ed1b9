#include "runtime/deck/job_order.h"

#include <algorithm>

#include "spool/base/spelling.h"

namespace booth {
namespace {

struct Mention {
  DeckValue name;
  bool any_outcome = false;
};

std::vector<Mention> mentions_in(DeckValue after, MemberReader& reader) {
  std::vector<Mention> mentions;
  for (const DeckValue item : items_of(after)) {
    if (!item.is(Node::Kind::map)) {
      mentions.push_back({item});
      continue;
    }
    const Fields fields(item, {"`after`", "jobs when"}, reader.reporter);
    const bool any_outcome =
        reader.keyword(fields["when"], {"`when`", "ended succeeded ok"}) == "ended";
    for (const DeckValue name : items_of(fields.required("jobs"))) {
      mentions.push_back({name, any_outcome});
    }
  }
  return mentions;
}

}  // namespace

uint32_t JobOrder::number_of(const std::string& name) {
  const auto [known, is_new] = numbers_.try_emplace(lower_case(name), names_.size());
  if (is_new) names_.push_back({name});
  return known->second;
}

void JobOrder::read(DeckValue after, Job& job, JobOrder* order, MemberReader& reader) {
  const uint32_t own = order == nullptr ? 0 : order->number_of(job.name);
  if (order != nullptr) {
    order->names_[own].spelling = job.name;
    order->names_[own].exists = true;
    order->names_[own].runs |= job.typrun != Typrun::scan;
  }
  std::map<std::string, size_t> positions;
  for (const auto& [value, any_outcome] : mentions_in(after, reader)) {
    const std::optional<std::string> name = reader.text(value, "a job's name");
    if (!name) continue;
    const auto [known, is_new] = positions.try_emplace(lower_case(*name), job.after.size());
    if (is_new) job.after.push_back({*name, true});
    job.after[known->second].any_outcome &= any_outcome;
    if (order == nullptr) continue;
    const uint32_t other = order->number_of(*name);
    order->names_[own].waits_for.try_emplace(other, value.node);
  }
}

void JobOrder::check(bool all_known, Reporter& reporter) const {
  if (all_known) check_names(reporter);
  check_cycles(reporter);
}

void JobOrder::check_names(Reporter& reporter) const {
  std::vector<std::string> known;
  for (const Name& name : names_) {
    if (name.exists) known.push_back(name.spelling);
  }
  for (const Name& name : names_) {
    for (const auto& [number, where] : name.waits_for) {
      const Name& other = names_[number];
      const Place place = place_of(*where);
      if (!other.exists) {
        const std::string hint = reporter.wants_hint(place, Mistake::no_such_job)
                                     ? suggestion(other.spelling, known)
                                     : "";
        reporter.report(place, Mistake::no_such_job,
                        fmt::format("no job of this submission is called {}", other.spelling),
                        hint.empty() ? "give both decks to one command" : hint);
      } else if (name.runs && !other.runs) {
        reporter.report(place, Mistake::conflict,
                        fmt::format("{} has `typrun: scan`, so it never runs", other.spelling));
      }
    }
  }
}

// Depth first, with a stack of our own: a matrix can chain a million jobs.
void JobOrder::check_cycles(Reporter& reporter) const {
  enum class State : uint8_t { unseen, on_path, done };
  std::vector<State> states(names_.size());
  std::vector<std::pair<uint32_t, std::map<uint32_t, const Node*>::const_iterator>> path;
  const auto enter = [&](uint32_t number) {
    states[number] = State::on_path;
    path.emplace_back(number, names_[number].waits_for.begin());
  };
  for (uint32_t start = 0; start < names_.size(); ++start) {
    if (states[start] == State::unseen) enter(start);
    while (!path.empty()) {
      auto& [number, next] = path.back();
      if (next == names_[number].waits_for.end()) {
        states[number] = State::done;
        path.pop_back();
        continue;
      }
      const auto [other, where] = *next++;
      if (states[other] == State::unseen) {
        enter(other);
      } else if (states[other] == State::on_path) {
        const std::string &one = names_[number].spelling, &two = names_[other].spelling;
        reporter.report(
            place_of(*where), Mistake::circular,
            other == number
                ? fmt::format("the job {} cannot wait for itself", one)
                : fmt::format("{0} waits for {1}, which in turn waits for {0}", one, two));
      }
    }
  }
}

}  // namespace booth
