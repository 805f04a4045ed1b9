#include "compiler/module/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace booth {
namespace {

using namespace std::string_view_literals;

/// Stands before an answer and its length, and cannot occur in the text of a failure.
constexpr std::string_view answer_mark = "\0booth-answer\0"sv;

/// One byte of data with one descriptor attached.
class DescriptorMessage {
 public:
  DescriptorMessage() = default;
  DescriptorMessage(const DescriptorMessage&) = delete;
  msghdr* header() { return &header_; }

 private:
  char byte_ = 0;
  iovec data_{&byte_, 1};
  alignas(cmsghdr) char control_[CMSG_SPACE(sizeof(int))] = {};
  msghdr header_{.msg_iov = &data_,
                 .msg_iovlen = 1,
                 .msg_control = control_,
                 .msg_controllen = sizeof control_};
};

Result<Descriptor> connect_through(int control) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return os_error("reach booth-cc");
  }
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  DescriptorMessage message;
  cmsghdr* attachment = CMSG_FIRSTHDR(message.header());
  attachment->cmsg_len = CMSG_LEN(sizeof(int));
  attachment->cmsg_level = SOL_SOCKET;
  attachment->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(attachment), &ends[1], sizeof(int));
  if (TEMP_FAILURE_RETRY(sendmsg(control, message.header(), MSG_NOSIGNAL)) < 0) {
    const bool has_died = errno == EPIPE || errno == ECONNRESET;
    return Error{os_error("reach booth-cc").message, has_died ? EOWNERDEAD : 0};
  }
  return ours;
}

/// A peer that has gone is a false result here, not SIGPIPE.
bool send_all(int connection, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(send(connection, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (count < 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

bool receive_more(int connection, std::string& bytes) {
  char chunk[65536];
  const ssize_t count = TEMP_FAILURE_RETRY(read(connection, chunk, sizeof chunk));
  if (count > 0) bytes.append(chunk, count);
  return count > 0;
}

Error failure_from(std::string_view said) {
  constexpr size_t most_quoted = 2000;
  said = said.substr(0, said.find('\0'));
  said = said.substr(0, said.find_last_not_of('\n') + 1);
  if (said.size() > most_quoted) said.remove_prefix(said.size() - most_quoted);
  Error failure = error("BTH0690E the compiler failed: {}",
                        said.empty() ? "booth-cc ended without an answer" : said);
  // It was killed from outside, which says nothing of the source.
  if (said.empty() || said.find(fmt::format("of signal {} ", SIGKILL)) != said.npos) {
    failure.number = EOWNERDEAD;
  }
  return failure;
}

}  // namespace

Result<Answer> ask(int control, std::string_view request) {
  const Descriptor connection = BOOTH_TRY(connect_through(control));
  // If sending fails, booth-cc has gone, and what it said first is the better explanation.
  if (send_all(connection.get(), encode(channel_version))) send_all(connection.get(), request);
  shutdown(connection.get(), SHUT_WR);
  std::string received;
  // The answer is taken as soon as it is whole, without waiting for its process to end.
  while (receive_more(connection.get(), received)) {
    const size_t mark = received.find(answer_mark);
    if (mark == std::string::npos) continue;
    std::string_view rest = std::string_view(received).substr(mark + answer_mark.size());
    uint64_t size = 0;
    if (wire::take_size(rest, size)) {
      return decode<Answer>(rest.substr(0, size), "booth-cc's answer");
    }
  }
  return failure_from(received);
}

Descriptor accept_connection(int control) {
  while (true) {
    DescriptorMessage message;
    if (TEMP_FAILURE_RETRY(recvmsg(control, message.header(), MSG_CMSG_CLOEXEC)) <= 0) return {};
    // With no room for the descriptor the system closes it, which its client sees.
    if (const cmsghdr* attachment = CMSG_FIRSTHDR(message.header())) {
      int connection = -1;
      std::memcpy(&connection, CMSG_DATA(attachment), sizeof connection);
      return Descriptor(connection);
    }
  }
}

Result<Request> read_request(int connection) {
  std::string received;
  while (receive_more(connection, received)) {
  }
  std::string_view rest = received;
  uint32_t version = 0;
  if (!wire::take(rest, version) || version != channel_version) {
    return error("booth and booth-cc are of different releases");
  }
  return decode<Request>(rest, "the request");
}

Status write_answer(int connection, const Answer& answer) {
  if (send_all(connection, std::string(answer_mark) + encode(encode(answer)))) return {};
  return os_error("answer booth");
}

}  // namespace booth
