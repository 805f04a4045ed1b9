#pragma once

#include "runtime/deck/member_reader.h"

// The keys that every step has, whatever its verb.
namespace booth {

/// What a call or loop passes on to its steps that do not say otherwise.
struct Inherited {
  std::optional<std::chrono::milliseconds> time;
  std::optional<uint64_t> region_bytes;
  std::optional<uint64_t> output_lines;
  char sysout = 'A';
  std::optional<int> maxrc;
  uint32_t retries = 0;

  int maxrc_for(const Action& action) const;
  /// The step's action must be in place, since the default of `maxrc` depends on it.
  void apply_to(Step& step) const;
};

/// Whether an expanded deck shows more of the call than the names of its steps.
bool is_shown_as_group(const Call& call);

Inherited read_inherited(const Fields& fields, Inherited outer, MemberReader& reader);
Control read_control(const Fields& fields, MemberReader& reader);

/// `outlim`, of a step or a job.
std::optional<uint64_t> read_output_limit(DeckValue value, MemberReader& reader);

/// `if`.
std::optional<StepCondition> read_step_condition(DeckValue value, MemberReader& reader);

/// Reports `code`, which `value` holds at `place`, unless a step can abend with it.
bool check_abend_code(const std::string& code, DeckValue value, const Place& place,
                      Reporter& reporter);

}  // namespace booth
