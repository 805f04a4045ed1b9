#include "runtime/scheduler/connection.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "spool/base/wire.h"

namespace booth {

bool Connection::send(std::string_view message) {
  wire::put_size(unsent_, message.size());
  unsent_ += message;
  return flush();
}

bool Connection::flush() {
  std::string_view rest = unsent_;
  while (!rest.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL));
    if (count < 0) break;
    rest.remove_prefix(count);
  }
  const bool is_alive = rest.empty() || errno == EAGAIN;
  unsent_.erase(0, is_alive ? unsent_.size() - rest.size() : unsent_.size());
  return is_alive;
}

bool Connection::receive() {
  std::array<char, 65536> bytes;
  const ssize_t count = TEMP_FAILURE_RETRY(read(socket_.get(), bytes.data(), bytes.size()));
  if (count > 0) received_.append(bytes.data(), count);
  return count > 0 || (count < 0 && errno == EAGAIN);
}

std::optional<std::string> Connection::take() {
  std::string_view rest = received_;
  std::string message;
  if (!wire::take(rest, message)) return std::nullopt;
  received_.erase(0, received_.size() - rest.size());
  return message;
}

std::optional<std::string> Connection::wait() {
  std::optional<std::string> message;
  while (!(message = take()) && receive()) {
  }
  return message;
}

}  // namespace booth
