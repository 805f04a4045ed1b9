#include "runtime/scheduler/client.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "runtime/scheduler/connection.h"
#include "runtime/scheduler/rendezvous.h"

namespace booth {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A scheduler that dies of the request itself would be started again without end.
constexpr int most_sudden_deaths = 1000;
constexpr auto sudden = 1s;
constexpr auto draining_pause = 200ms;
constexpr auto longest_cancel = 4s;
// `status` is to answer even if the scheduler is stopped or busy.
constexpr auto longest_explanation = 2s;

class Asking {
 public:
  Asking(Request request, const AskControls& controls)
      : request_(std::move(request)), controls_(controls) {}

  /// None if the scheduler went away first.
  Result<std::optional<Reply>> over(Descriptor socket, int patience_milliseconds = -1) {
    Connection connection(std::move(socket));
    // If it has gone, it may have said why.
    connection.send(encode(own_greeting()) + encode(request_));
    while (true) {
      std::array<pollfd, 2> watched = {
          {{connection.descriptor(), POLLIN}, {controls_.cancel, POLLIN}}};
      const int ready = poll(watched.data(), watched.size(), patience_milliseconds);
      if (ready == 0) return error("the scheduler does not answer");
      if (ready < 0 && errno != EINTR) return os_error("wait for the scheduler");
      if (watched[1].revents != 0 && BOOTH_TRY(hear_signal())) {
        connection.send(encode(own_greeting()) + encode(request_));
      }
      if (watched[0].revents == 0) continue;
      if (!connection.receive()) return std::optional<Reply>();
      while (const std::optional<std::string> message = connection.take()) {
        const auto answer = static_cast<Answer>((*message)[0]);
        const std::string_view rest = std::string_view(*message).substr(1);
        if (answer == Answer::draining) return wait_out(rest);
        if (answer != Answer::reply) {
          return Error{std::string(rest), answer == Answer::refused ? ECANCELED : 0};
        }
        Reply reply = BOOTH_TRY(decode<Reply>(rest, "the scheduler's reply"));
        if (!reply.progress) return std::optional(std::move(reply));
        controls_.on_progress(*reply.progress);
      }
    }
  }

  bool has_been_delayed() const { return has_been_delayed_; }

 private:
  /// Whether it is the first. Two may come together, as from `timeout`; a later one gives up.
  Result<bool> hear_signal() {
    signalfd_siginfo signal{};
    if (read(controls_.cancel, &signal, sizeof signal) < 0) return false;
    if (!std::exchange(request_.cancels, true)) {
      cancelled_ = Clock::now();
      return true;
    }
    if (Clock::now() - cancelled_ < longest_cancel) return false;
    return error("the scheduler has not finished cancelling the jobs; see `booth status`");
  }

  Result<std::optional<Reply>> wait_out(std::string_view why) {
    if (request_.cancels) return Error{"cancelled before anything was submitted", ECANCELED};
    if (!std::exchange(has_been_delayed_, true) && controls_.on_delay) controls_.on_delay(why);
    std::this_thread::sleep_for(draining_pause);
    return std::optional<Reply>();
  }

  Request request_;
  const AskControls& controls_;
  Clock::time_point cancelled_;
  bool has_been_delayed_ = false;
};

}  // namespace

Result<Reply> ask_scheduler(const Home& home, Request request, const AskControls& controls) {
  request.watches = request.waits && controls.on_progress;
  Asking asking(std::move(request), controls);
  bool is_first = true;
  for (int deaths = 0; deaths < most_sudden_deaths; is_first = false) {
    const Clock::time_point started = Clock::now();
    Result<std::optional<Reply>> reply = asking.over(BOOTH_TRY(connect_or_start(home)));
    // What one scheduler refuses, the one before it may have accepted.
    if (!reply) return Error{reply.error().message, is_first ? reply.error().number : 0};
    if (*reply) return **std::move(reply);
    deaths = Clock::now() - started > sudden || asking.has_been_delayed() ? 0 : deaths + 1;
  }
  return error("the scheduler of {} dies each time that it is started", home.folder.string());
}

Result<Store> open_recovered(const Home& home) {
  Store store = BOOTH_TRY(Store::open(home));
  const auto open =
      BOOTH_TRY(store.database().integer("SELECT id FROM submission WHERE ended IS NULL LIMIT 1"));
  if (!open || has_scheduler(home)) return store;
  if (const Result<Reply> reply = ask_scheduler(home, {Request::Kind::recover}); !reply) {
    fmt::print(stderr, "booth: jobs that have not ended cannot go on: {}\n", reply.error().message);
  }
  return store;
}

std::function<std::string(JobId)> wait_reasons(const Home& home, const JobSelection& jobs) {
  const auto ask = [home, ids = JobIds::of(jobs)]() -> Result<std::vector<Reason>> {
    const AskControls none;
    const int patience = std::chrono::milliseconds(longest_explanation).count();
    const std::optional<Reply> reply =
        BOOTH_TRY(Asking({.kind = Request::Kind::explain, .jobs = ids}, none)
                      .over(BOOTH_TRY(connect_or_start(home)), patience));
    return reply ? reply->reasons : std::vector<Reason>();
  };
  return [ask, reasons =
                   std::optional<Result<std::vector<Reason>>>()](JobId job) mutable -> std::string {
    if (!reasons) reasons = ask();
    if (!*reasons) return "for the scheduler: " + reasons->error().message;
    const auto found = std::ranges::lower_bound(**reasons, job, {}, &Reason::last);
    return found != (*reasons)->end() && found->first <= job ? found->text : "for its turn";
  };
}

}  // namespace booth
