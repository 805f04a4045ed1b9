#pragma once

#include <functional>

#include "spool/store/records.h"

// What a verb reports.
namespace booth {

struct OutputPiece {
  std::string dd;
  std::string tag;
  std::string text;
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

  /// Adds to SYSPRINT. A tagged record stands on lines of its own.
  void print(std::string_view text, std::string_view tag = {});
  /// Adds whole lines of booth's own to SYSPRINT.
  void print_message(std::string_view text);
  std::string sysprint() const;

  /// These two take the summary from the first error in `cause`, or else from its first line.
  void end_with(int rc, std::string_view cause);
  void abend(std::string code, std::string_view cause);
};

using Send = std::function<void(const Watch&)>;

inline constexpr int rc_warning = 4;
inline constexpr int rc_mismatch = 8;
inline constexpr int rc_error = 12;

}  // namespace booth
