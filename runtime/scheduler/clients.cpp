#include "runtime/scheduler/clients.h"

#include <algorithm>
#include <cerrno>

#include "spool/query/jobs.h"

namespace booth {
namespace {

// For more, the command reads the spool itself. For these it need not open it, which takes as long
// as a small job.
constexpr uint64_t most_sent_records = 3;
constexpr size_t most_shown_jobs = 6;
// A recovered job may have to wait for a slot, and a command that only reads must not.
constexpr std::chrono::seconds longest_catching_up{2};

bool is_ticket(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789abcdef") == text.npos;
}

}  // namespace

void Clients::add(Descriptor socket) {
  const int number = socket.get();
  clients_[number] = {Connection(std::move(socket))};
}

Status Clients::hear(int socket) {
  const auto found = clients_.find(socket);
  if (found == clients_.end()) return {};
  Client& client = found->second;
  bool is_alive = client.connection.receive();
  while (const std::optional<std::string> message = client.connection.take()) {
    std::string_view rest = *message;
    Greeting& greeting = client.greeting.emplace();
    Request request;
    if (!wire::take(rest, greeting)) {
      is_alive = false;
    } else if (greeting.version > protocol_version) {
      successor = greeting.program;
      client.tell(Answer::draining,
                  "the scheduler of an earlier booth is finishing its running jobs");
    } else if (greeting.version < protocol_version || !wire::take(rest, request)) {
      client.tell(Answer::refused,
                  fmt::format("a newer booth, {}, is running this spool's jobs; use that one",
                              own_greeting().program));
    } else {
      BOOTH_TRY(serve(client, std::move(request)));
    }
  }
  if (!is_alive) clients_.erase(found);
  return {};
}

Result<bool> Clients::submit(Client& client, const Request& request) {
  BOOTH_TRY(books_.check_still_there());
  Dispatcher::Admission admission = BOOTH_TRY(dispatcher_.admit(
      request.ticket, is_ticket(request.ticket) ? refusal : "the request is damaged"));
  if (!admission.refusal.empty()) {
    client.tell(Answer::refused, admission.refusal);
    return false;
  }
  // Only once, or two builds that both wait for jobs would unseat each other for ever.
  if (admission.is_new && client.greeting->build != own_greeting().build) {
    successor = client.greeting->program;
  }
  client.jobs = std::move(admission.jobs);
  return true;
}

Status Clients::serve(Client& client, Request request) {
  client.request.reset();
  client.jobs = request.jobs.selection();
  if (request.kind == Request::Kind::submit && !BOOTH_TRY(submit(client, request))) return {};
  Reply& reply = client.reply = {.jobs = JobIds::of(client.jobs)};
  if (request.kind == Request::Kind::cancel || request.cancels) {
    reply.changed = BOOTH_TRY(dispatcher_.cancel(client.jobs));
  }
  if (request.kind == Request::Kind::hold) reply.changed = BOOTH_TRY(dispatcher_.hold(client.jobs));
  if (request.kind == Request::Kind::release) {
    reply.changed = BOOTH_TRY(dispatcher_.release(client.jobs));
  }
  if (request.kind == Request::Kind::explain) {
    reply.reasons = explain(client.jobs);
    client.tell(Answer::reply, encode(reply));
    return {};
  }
  client.open_jobs = 0;
  for (const JobRange& range : request.waits ? client.jobs.ranges() : std::span<const JobRange>()) {
    dispatcher_.queue().visit_open(range.first, range.last,
                                   [&](JobId, auto&) { ++client.open_jobs; });
  }
  client.progress = {.jobs = client.jobs.size()};
  client.asked = Clock::now();
  client.request = std::move(request);
  return {};
}

std::string Clients::why_waiting(JobId job) {
  if (!pause.empty()) return pause;
  if (!successor.empty()) {
    return "for running jobs to end, so that another build of booth can take over";
  }
  return dispatcher_.queue().why_waiting(job);
}

std::vector<Reason> Clients::explain(const JobSelection& jobs) {
  std::vector<Reason> reasons;
  for (const JobRange& range : jobs.ranges()) {
    const Needs* last_needs = nullptr;
    dispatcher_.queue().visit_open(range.first, range.last,
                                   [&](JobId job, const JobQueue::Member& member) {
                                     if (member.state != JobState::queued) return;
                                     const Needs* needs = &dispatcher_.queue().needs_of(job);
                                     if (std::exchange(last_needs, needs) != needs) {
                                       std::string text = why_waiting(job);
                                       if (reasons.empty() || reasons.back().text != text) {
                                         reasons.push_back({job, job, std::move(text)});
                                       }
                                     }
                                     reasons.back().last = job;
                                   });
  }
  return reasons;
}

void Clients::job_ended(const JobRecord& job) {
  for (auto& [socket, client] : clients_) {
    if (!client.request || !client.request->waits || !client.jobs.contains(job.id)) continue;
    --client.open_jobs;
    const JobOutcome outcome = job.end->outcome;
    if (outcome != JobOutcome::ok && outcome != JobOutcome::skipped) ++client.progress.failed;
    std::vector<JobRecord>& shown = client.progress.lately_ended;
    if (client.request->watches && shown.size() < most_shown_jobs) shown.push_back(job);
  }
}

bool Clients::is_due(const Client& client) {
  if (!client.request || client.open_jobs > 0) return false;
  return client.request->kind != Request::Kind::recover || dispatcher_.has_caught_up() ||
         Clock::now() - client.asked > longest_catching_up;
}

bool Clients::has_answers_due() {
  return std::ranges::any_of(clients_, [&](const auto& entry) { return is_due(entry.second); });
}

// Read before the commit that ends the submission, after which a purge could take its failures
// away.
Status Clients::add_results(Client& client) {
  Database& database = BOOTH_TRY(books_.store())->database();
  uint64_t found = 0;
  std::set<JobOutcome> outcomes;
  for (const auto [first, last] : client.jobs.ranges()) {
    BOOTH_TRY(database.run("SELECT outcome, maxcc FROM job WHERE id BETWEEN ?1 AND ?2",
                           {first, last}, [&](Row row) {
                             const Result<JobOutcome> outcome =
                                 stored_enum<JobOutcome>(job_outcome_names, row[0].bytes());
                             if (!outcome) return;
                             outcomes.insert(weight_of(*outcome, row[1].get<int64_t>()));
                             ++found;
                           }));
    BOOTH_TRY(BOOTH_TRY(books_.store())->note_reported(first, last));
  }
  client.reply.outcomes.assign(outcomes.begin(), outcomes.end());
  if (found == client.jobs.size() && found <= most_sent_records) {
    for (const JobId id : client.jobs.ids()) {
      client.reply.records.push_back(BOOTH_TRY(read_job(database, id)));
    }
  }
  if (found == client.jobs.size()) return {};
  client.tell(Answer::failed, "some of the jobs were purged before their results could be read");
  client.request.reset();
  return {};
}

Status Clients::answer() {
  std::vector<Client*> due;
  for (auto& [socket, client] : clients_) {
    if (!is_due(client)) continue;
    if (client.request->waits) BOOTH_TRY(add_results(client));
    if (client.request) due.push_back(&client);
  }
  BOOTH_TRY(dispatcher_.commit(Durability::synced));
  for (Client* client : due) {
    client->tell(Answer::reply, encode(client->reply));
    client->request.reset();
  }
  return {};
}

bool Clients::flush() {
  bool any = false;
  for (auto& [socket, client] : clients_) {
    // Progress that a stopped command has not read is no reason to wake.
    if (client.connection.has_unsent()) any = (client.connection.flush() && !client.request) || any;
  }
  return any;
}

bool Clients::has_watchers() const {
  return std::ranges::any_of(clients_, [](const auto& entry) {
    const std::optional<Request>& request = entry.second.request;
    return request && (request->watches || request->kind == Request::Kind::recover);
  });
}

void Clients::send_progress() {
  for (auto& [socket, client] : clients_) {
    // One that is stopped gets no more until it has read the last.
    if (!client.request || !client.request->watches || client.connection.has_unsent()) continue;
    Progress progress = client.progress;
    client.progress.lately_ended.clear();
    progress.ended = progress.jobs - client.open_jobs;
    for (const JobRecord* job : dispatcher_.running_records()) {
      if (client.jobs.contains(job->id)) progress.running.push_back(*job);
    }
    if (progress.running.empty() && progress.lately_ended.empty()) {
      const std::vector<Reason> reasons = explain(client.jobs);
      if (!reasons.empty()) progress.waiting = reasons[0].text;
    }
    client.tell(Answer::reply, encode(Reply{std::move(progress)}));
  }
}

void Clients::fail(const Error& failure) {
  for (auto& [socket, client] : clients_) {
    // If the spool was deleted, one that has been promised nothing may start afresh.
    if (client.request || failure.number != ESTALE) client.tell(Answer::failed, failure.message);
  }
}

}  // namespace booth
