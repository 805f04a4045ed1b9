#include "runtime/cli/follow.h"

#include <csignal>

#include "runtime/cli/terminal.h"
#include "runtime/scheduler/client.h"
#include "spool/query/jobs.h"
#include "spool/store/reading.h"

namespace booth {
namespace {

constexpr int shortest_pause_milliseconds = 5;
constexpr int longest_pause_milliseconds = 80;
constexpr std::chrono::seconds revival_interval(1);

Status print_until(Store& store, ChunkId chunk, const JobSelection& jobs,
                   const OutputFilter& outputs, const LineFilter& lines, OutputPrinter& printer) {
  return visit_outputs(store.database(), jobs, outputs, [&](OutputRecord output) -> Status {
    output.lines = BOOTH_TRY(lines_until(store.database(), output, chunk));
    return printer.print(output, lines);
  });
}

}  // namespace

Status follow_outputs(Store& store, const JobSelection& jobs, const OutputFilter& outputs,
                      const LineFilter& lines, OutputPrinter& printer) {
  Database& database = store.database();
  ChunkId seen = BOOTH_TRY(latest_chunk(database));
  BOOTH_TRY(print_until(store, seen, jobs, outputs, lines, printer));
  JobSelection unended = jobs;
  int pause = shortest_pause_milliseconds;
  auto revived = std::chrono::steady_clock::now();
  while (true) {
    // In this order, so that the last lines of a job that has ended are not missed.
    unended = BOOTH_TRY(from_first_unended(database, unended));
    for (ChunkId before = -1; std::exchange(before, seen) != seen;) {
      for (const OutputGain& gain : BOOTH_TRY(gains_after(database, seen, jobs, outputs))) {
        BOOTH_TRY(printer.print(gain.output, {lines.pattern, {}, gain.first_line}));
        pause = shortest_pause_milliseconds;
      }
    }
    if (unended.empty()) return {};
    if (std::fflush(stdout) != 0) return os_error("write the standard output");
    if (has_lost_reader(stdout, pause)) {
      std::raise(SIGPIPE);
      return {};
    }
    pause = std::min(2 * pause, longest_pause_milliseconds);
    if (std::chrono::steady_clock::now() - revived < revival_interval) continue;
    if (has_moved(database)) return error("the spool was removed while its jobs were followed");
    BOOTH_TRY(open_recovered(store.home()));
    revived = std::chrono::steady_clock::now();
  }
}

}  // namespace booth
