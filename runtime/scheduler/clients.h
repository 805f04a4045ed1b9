#pragma once

#include "runtime/scheduler/dispatcher.h"
#include "runtime/scheduler/protocol.h"

namespace booth {

/// A command that is connected to the scheduler.
struct Client {
  Connection connection;
  std::optional<Greeting> greeting;
  std::optional<Request> request;  ///< That it awaits an answer to.
  JobSelection jobs;
  Reply reply;
  Progress progress;
  uint64_t open_jobs = 0;  ///< That it waits for.
  std::chrono::steady_clock::time_point asked;

  void tell(Answer answer, std::string_view text) { connection.send(encode(answer).append(text)); }
};

/// Carries out commands' requests, and answers them.
class Clients {
 public:
  using Clock = std::chrono::steady_clock;

  Clients(Books& books, Dispatcher& dispatcher) : books_(books), dispatcher_(dispatcher) {}

  void add(Descriptor socket);
  /// When its socket is readable. It is forgotten once it has gone.
  Status hear(int socket);
  size_t size() const { return clients_.size(); }
  /// Whether a reply is still on its way out.
  bool flush();

  void job_ended(const JobRecord& job);
  /// Whether one only waits for a commit.
  bool has_answers_due();
  /// Commits, and answers those.
  Status answer();
  bool has_watchers() const;
  void send_progress();
  /// For a scheduler that cannot go on.
  void fail(const Error& failure);

  /// Why no submission is taken, or empty.
  std::string refusal;
  /// Why no job is started, such as "for ...", or empty.
  std::string pause;
  /// The program of another build that has submitted, and should have its own scheduler.
  std::string successor;

 private:
  Status serve(Client& client, Request request);
  Result<bool> submit(Client& client, const Request& request);
  bool is_due(const Client& client);
  std::string why_waiting(JobId job);
  std::vector<Reason> explain(const JobSelection& jobs);
  Status add_results(Client& client);

  Books& books_;
  Dispatcher& dispatcher_;
  std::map<int, Client> clients_;
};

}  // namespace booth
