#pragma once

#include "runtime/steps/history.h"

// The lines of JESMSGLG and JESYSMSG that both an initiator and the scheduler write.
namespace booth {

/// With the local time in front, and a newline.
std::string log_line(std::string_view message, WallTime time = wall_time_now());

/// "RC 8", "ABEND G0C4", "skipped".
std::string result_text(const PastStep& step);

/// For JESMSGLG.
std::string step_end_message(std::string_view name, const PastStep& step);

/// For JESYSMSG: `messages` between a line for the step's start and one for its end.
std::string step_system_lines(std::string_view name, std::string_view verb,
                              std::string_view messages, const PastStep& step);

/// The last lines of JESMSGLG.
std::string job_end_lines(std::string_view title, const JobEnd& end, WallTime time);

}  // namespace booth
