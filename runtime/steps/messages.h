#pragma once

#include <functional>

#include "spool/store/records.h"

// What an initiator tells the scheduler. Steps start in order, so no message names its step.
namespace booth {

struct OutputPiece {
  std::string dd;
  std::string tag;
  std::string text;
  BOOTH_FIELDS(dd, tag, text)
};

struct JobStarted {
  std::string expanded_deck;
  BOOTH_FIELDS(expanded_deck)
};

struct StepStarted {
  BOOTH_FIELDS()
};

/// Replaces the last one. The scheduler ends an initiator that passes its deadline.
struct Watch {
  std::optional<int64_t> deadline;  ///< In ticks of the steady clock, which all processes share.
  std::string limit;                ///< Such as "the step's time limit of 5.00 s".
  bool in_kernel = false;
  bool in_program = false;  ///< A host program runs, which the initiator will end by itself.
  BOOTH_FIELDS(deadline, limit, in_kernel, in_program)
};

/// All that a step leaves in the spool.
struct StepReport {
  StepEnd end;
  std::vector<OutputPiece> outputs;
  std::string system_messages;  ///< Lines for JESYSMSG.
  std::optional<LaunchRecord> launches;
  std::optional<ValidationRecord> validation;
  AbendPlace abend_place;
  std::vector<std::string> inputs;  ///< The user's files that a compile read, headers too.
  BOOTH_FIELDS(end, outputs, system_messages, launches, validation, abend_place)

  /// Adds to SYSPRINT. A tagged record stands on lines of its own.
  void print(std::string_view text, std::string_view tag = {});
  /// Adds whole lines of booth's own to SYSPRINT.
  void print_message(std::string_view text);
  std::string sysprint() const;

  /// These two take the summary from the first error in `cause`, or else from its first line.
  void end_with(int rc, std::string_view cause);
  void abend(std::string code, std::string_view cause);
};

using Message = std::variant<JobStarted, StepStarted, Watch, StepReport>;
using Send = std::function<void(const Message&)>;

inline constexpr int rc_warning = 4;
inline constexpr int rc_mismatch = 8;
inline constexpr int rc_error = 12;

}  // namespace booth
