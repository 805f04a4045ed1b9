#pragma once

#include <sys/types.h>

#include <deque>

#include "runtime/scheduler/ledger.h"

namespace booth {

/// The scheduler's handle on a process that runs one job. The process dies with the scheduler's
/// process, or with this object.
class Initiator {
 public:
  using Clock = std::chrono::steady_clock;
  struct Received {
    Message message;
    WallTime time;
  };

  /// Forks, and runs `work` in the child. The caller must have no other threads.
  static Result<std::unique_ptr<Initiator>> start(const std::function<void(const Send&)>& work);
  Initiator(pid_t process, Descriptor pipe) : process_(process), pipe_(std::move(pipe)) {}
  Initiator(const Initiator&) = delete;
  Initiator& operator=(const Initiator&) = delete;
  ~Initiator();

  /// Readable when `receive` has something to do.
  int descriptor() const { return pipe_.get(); }
  /// Adds what has arrived to `inbox`, without waiting, and notices the end of the process.
  void receive();

  /// When `enforce_deadline` should next be called.
  Clock::time_point deadline() const;
  void enforce_deadline(Clock::time_point now);

  /// The first reason given is the one that is kept.
  void kill(Interruption reason);
  void kill_as_damaged();

  bool has_ended() const { return ended_; }
  /// Once it has ended: the abend that its job gets if it had more to do.
  const Interruption& interruption() const { return *interruption_; }

  std::deque<Received> inbox;

 private:
  void take_messages();
  void reap();

  pid_t process_;
  Descriptor pipe_;
  std::string partial_;
  Watch watch_;
  bool ended_ = false;
  std::optional<Interruption> interruption_;
};

}  // namespace booth
