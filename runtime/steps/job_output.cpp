#include "runtime/steps/job_output.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/steps/job_log.h"
#include "spool/base/hash.h"
#include "spool/base/text.h"

namespace booth {
namespace {

// Well within an initiator's journal, so that the scheduler can read while more is written.
constexpr size_t piece_bytes = 60 << 10;

/// Whole lines from the front of `text`: about `piece_bytes`, or one that is longer.
std::string_view take_piece(std::string_view& text) {
  size_t end = text.size() <= piece_bytes ? text.npos : text.rfind('\n', piece_bytes);
  if (end == text.npos) end = text.find('\n', piece_bytes);
  const std::string_view piece = text.substr(0, end == text.npos ? end : end + 1);
  text.remove_prefix(piece.size());
  return piece;
}

}  // namespace

void JobOutput::empty_route_files(const Path& markers) {
  for (const Route& route : job_.routes) {
    if (route.path.empty()) continue;
    std::error_code reported_by_open;
    std::filesystem::create_directory(markers, reported_by_open);
    const Descriptor marker(
        open((markers / content_hash(route.path)).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    flock(marker.get(), LOCK_EX);
    if (lseek(marker.get(), 0, SEEK_END) > 0) continue;
    write_file(route, "", O_TRUNC);
    if (ftruncate(marker.get(), 1) != 0) {
      route_failure_ = "BTH0535E " + os_error("note that a route's file is begun").message;
    }
  }
}

void JobOutput::print_for_job(std::string_view dd, std::string_view text) {
  while (!text.empty()) send("", dd, "", take_piece(text), job_.msgclass);
}

void JobOutput::log(std::string_view message) { print_for_job("JESMSGLG", log_line(message)); }

bool JobOutput::print(const Step& step, std::string_view dd, std::string_view tag,
                      std::string_view text) {
  if (dd == "SYSUDUMP") {
    send(step.name, dd, tag, text, 'D');
    return true;
  }
  if (overrun_) return false;
  for (std::string_view rest = within_ceiling(text); !rest.empty();) {
    const std::string_view piece = take_piece(rest);
    if (!room_.has_room_for(piece.size())) {
      overrun_ = {"SB37",
                  "BTH0541E the spool's disk is full, so the rest of the step's output is lost; "
                  "`booth purge` makes room"};
      break;
    }
    send(step.name, dd, tag, piece, step.sysout);
  }
  return !overrun_;
}

JobOutput::Ceiling JobOutput::lower_ceiling(std::optional<uint64_t> limit, const char* whose) {
  const Ceiling before = ceiling_;
  if (limit && lines_ + *limit < ceiling_.lines) ceiling_ = {lines_ + *limit, whose, *limit};
  return before;
}

std::string_view JobOutput::within_ceiling(std::string_view text) {
  if (ceiling_.lines == UINT64_MAX) return text;
  const uint64_t allowed = ceiling_.lines - std::min(lines_, ceiling_.lines);
  const uint64_t lines =
      std::ranges::count(text, '\n') + (text.empty() || text.back() == '\n' ? 0 : 1);
  lines_ += std::min(lines, allowed);
  if (lines <= allowed) return text;
  overrun_ = {"S722",
              fmt::format("BTH0540E the step passed the {} output limit of {}; `outlim` sets it",
                          ceiling_.whose, counted(ceiling_.limit, "line"))};
  size_t end = 0;
  for (uint64_t line = 0; line < allowed; ++line) end = text.find('\n', end) + 1;
  return text.substr(0, end);
}

void JobOutput::send(const std::string& step, std::string_view dd, std::string_view tag,
                     std::string_view text, char output_class) {
  if (const Route* route = find_route(job_.routes, step, dd, tag)) {
    if (route->discard) return;
    output_class = route->output_class.value_or(output_class);
    if (!route->path.empty()) write_file(*route, text);
  }
  tell_(Printed{{step, std::string(dd), {output_class}}, std::string(tag), std::string(text)});
}

void JobOutput::write_file(const Route& route, std::string_view text, int flags) {
  // A named pipe with no reader must fail, not wait.
  flags |= O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK;
  Descriptor file(open(route.path.c_str(), flags, 0666));
  if (!file && errno == ENOENT) {
    std::error_code reported_by_open;
    std::filesystem::create_directories(Path(route.path).parent_path(), reported_by_open);
    file = Descriptor(open(route.path.c_str(), flags, 0666));
  }
  const Status status = !file || fcntl(file.get(), F_SETFL, O_APPEND) != 0
                            ? os_error("write " + route.path)
                            : write_all(file.get(), text, route.path);
  if (status) return;
  route_failure_ = fmt::format("BTH0535E route `{}`: {}; the spool has the output", route.pattern,
                               status.error().message);
}

}  // namespace booth
