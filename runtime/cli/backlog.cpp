#include "runtime/cli/backlog.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <climits>

#include "runtime/cli/terminal.h"

namespace booth {
namespace {

constexpr size_t memory_bytes = size_t{1} << 20;
constexpr size_t piece_bytes = size_t{64} << 10;
constexpr std::chrono::milliseconds patience(250);
// A query may have no end, and must not fill the disk.
constexpr uint64_t most_backlog_bytes = uint64_t{256} << 20;

}  // namespace

bool Backlog::add(std::string_view text) {
  held_ += text;
  if (held_.size() < memory_bytes || refused_) return !refused_;
  if (!file_) file_ = Descriptor(open(folder_.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  refused_ = pwrite(file_.get(), held_.data(), held_.size(), filed_) != std::ssize(held_);
  if (refused_) return false;
  filed_ += held_.size();
  held_.clear();
  return true;
}

Status Backlog::drain(const TextSink& take) {
  std::string piece;
  for (uint64_t start = 0; start < filed_; start += piece.size()) {
    piece.resize(std::min<uint64_t>(piece_bytes, filed_ - start));
    if (pread(file_.get(), piece.data(), piece.size(), start) != std::ssize(piece)) {
      return os_error("read a temporary file in " + folder_.string());
    }
    take(piece);
  }
  take(held_);
  *this = Backlog(folder_);
  return {};
}

void UnhurriedOutput::write(std::string_view text) {
  held_ += text;
  if (held_.size() >= piece_bytes) pass_on();
}

void UnhurriedOutput::pass_on() {
  std::string_view rest = held_;
  // A pipe that is ready takes PIPE_BUF bytes without waiting.
  while (!rest.empty() && waited_ < patience) {
    const auto start = std::chrono::steady_clock::now();
    pollfd reader{.fd = STDOUT_FILENO, .events = POLLOUT};
    if (poll(&reader, 1, 0) <= 0) {
      poll(&reader, 1, patience.count());
      waited_ += std::chrono::steady_clock::now() - start;
      continue;
    }
    const std::string_view piece = rest.substr(0, PIPE_BUF);
    put(piece);
    std::fflush(stdout);
    rest.remove_prefix(piece.size());
  }
  const bool kept = rest.empty() || (backlog_.add(rest) && backlog_.size() < most_backlog_bytes &&
                                     !has_lost_reader(stdout, 0));
  held_.clear();
  if (!kept) status_ = finish();
}

Status UnhurriedOutput::finish() {
  BOOTH_TRY(backlog_.drain([](std::string_view text) { put(text); }));
  put(std::exchange(held_, {}));
  return status_;
}

}  // namespace booth
