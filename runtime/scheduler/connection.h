#pragma once

#include <optional>

#include "spool/base/files.h"

namespace booth {

/// Whole messages over a stream socket.
class Connection {
 public:
  Connection() = default;
  explicit Connection(Descriptor socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }

  /// Sends what the socket takes, which for one that blocks is everything, and keeps the rest for
  /// `flush`. Both are false if the peer has gone.
  bool send(std::string_view message);
  bool flush();
  bool has_unsent() const { return !unsent_.empty(); }

  /// Reads once. False at the end of the stream.
  bool receive();
  /// The next message that has arrived whole.
  std::optional<std::string> take();
  /// Receives until there is one, on a socket that blocks. None at the end of the stream.
  std::optional<std::string> wait();

 private:
  Descriptor socket_;
  std::string unsent_;
  std::string received_;
};

}  // namespace booth
