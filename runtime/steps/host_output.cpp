#include "runtime/steps/host_output.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "spool/base/text.h"

namespace booth {
namespace {

constexpr size_t longest_line = 1 << 20;
constexpr size_t tail_bytes = 4096;
constexpr size_t wide_pipe_bytes = 256 << 10;

}  // namespace

Result<Descriptor> ProgramOutput::open() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return os_error("make a pipe");
  pipe_ = Descriptor(ends[0]);
  return Descriptor(ends[1]);
}

size_t ProgramOutput::receive(short events) {
  std::array<char, wide_pipe_bytes> bytes;
  size_t count = 0;
  if ((events & POLLIN) != 0) {
    count = std::max<ssize_t>(read(pipe_.get(), bytes.data(), bytes.size()), 0);
    // Only a program that prints much is worth the memory. If it is refused, we read more often.
    if (count >= tail_bytes && !std::exchange(is_widened_, true)) {
      fcntl(pipe_.get(), F_SETPIPE_SZ, wide_pipe_bytes);
    }
    take({bytes.data(), count});
  }
  if ((events & POLLHUP) != 0 && count < bytes.size()) pipe_ = {};
  return count;
}

void ProgramOutput::take(std::string_view bytes) {
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), tail_bytes));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), tail_bytes));

  const auto* const newline = static_cast<const char*>(memrchr(bytes.data(), '\n', bytes.size()));
  if (newline != nullptr) {
    const std::string_view lines = bytes.substr(0, newline + 1 - bytes.data());
    hand_on(partial_.empty() ? lines : partial_.append(lines));
    partial_.clear();
    bytes.remove_prefix(lines.size());
  }
  partial_ += bytes;
  if (partial_.size() <= longest_line) return;
  size_t end = longest_line;
  while (end > longest_line - 3 && !begins_character(partial_[end])) --end;
  hand_on(std::string_view(partial_).substr(0, end));
  partial_.erase(0, end);
}

void ProgramOutput::finish() {
  if (!partial_.empty()) hand_on(std::exchange(partial_, {}));
}

void ProgramOutput::hand_on(std::string_view text) {
  is_refused_ = is_refused_ || !work_.stream(dd_, text);
}

}  // namespace booth
