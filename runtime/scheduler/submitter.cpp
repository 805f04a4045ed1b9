#include "runtime/scheduler/submitter.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "spool/base/cores.h"

namespace booth {
namespace {

// RLIMIT_LOCKS and RLIMIT_RTTIME are left out: they carry a process's mark.
constexpr std::pair<int, const char*> resources[] = {
    {RLIMIT_CPU, "-t"},   {RLIMIT_FSIZE, "-f"},      {RLIMIT_DATA, "-d"},
    {RLIMIT_STACK, "-s"}, {RLIMIT_CORE, "-c"},       {RLIMIT_RSS, "-m"},
    {RLIMIT_NPROC, "-u"}, {RLIMIT_NOFILE, "-n"},     {RLIMIT_MEMLOCK, "-l"},
    {RLIMIT_AS, "-v"},    {RLIMIT_SIGPENDING, "-i"}, {RLIMIT_MSGQUEUE, "-q"},
    {RLIMIT_NICE, "-e"},  {RLIMIT_RTPRIO, "-r"}};

std::string refusal(std::string_view what) {
  return fmt::format(
      "BTH0548W the job cannot have its submitter's {}: the scheduler was started with less", what);
}

}  // namespace

bool ProcessSettings::limits_processor_time() const {
  return std::ranges::any_of(limits, [](const Limit& limit) {
    return limit.resource == RLIMIT_CPU && limit.soft != RLIM_INFINITY;
  });
}

Submitter this_submitter() {
  Submitter submitter;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    submitter.environment.emplace_back(*entry);
  }
  ProcessSettings& process = submitter.process;
  process.umask = umask(S_IRWXG | S_IRWXO);
  umask(process.umask);
  process.nice = getpriority(PRIO_PROCESS, 0);
  for (const auto& [resource, option] : resources) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) {
      process.limits.push_back({resource, limit.rlim_cur, limit.rlim_max});
    }
  }
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return submitter;
  const size_t count = CPU_COUNT(&cores);
  for (uint16_t core = 0; process.cores.size() < count; ++core) {
    if (CPU_ISSET(core, &cores)) process.cores.push_back(core);
  }
  return submitter;
}

std::vector<std::string> take_on(const ProcessSettings& settings) {
  std::vector<std::string> refused;
  umask(settings.umask);
  if (setpriority(PRIO_PROCESS, 0, settings.nice) != 0) {
    refused.push_back(refusal("`nice` priority"));
  }
  cpu_set_t cores;
  CPU_ZERO(&cores);
  for (const uint16_t core : settings.cores) CPU_SET(core, &cores);
  if (!settings.cores.empty() && sched_setaffinity(0, sizeof cores, &cores) != 0) {
    refused.push_back(refusal("cores"));
  }
  for (const auto& [resource, option] : resources) {
    const auto wanted =
        std::ranges::find(settings.limits, resource, &ProcessSettings::Limit::resource);
    if (wanted == settings.limits.end()) continue;
    rlimit limit{wanted->soft, wanted->hard};
    if (setrlimit(resource, &limit) == 0 || getrlimit(resource, &limit) != 0) continue;
    limit.rlim_cur = std::min<rlim_t>(wanted->soft, limit.rlim_max);
    setrlimit(resource, &limit);
    if (limit.rlim_cur < wanted->soft) {
      refused.push_back(refusal(fmt::format("`ulimit {}`", option)));
    }
  }
  return refused;
}

unsigned machine_cores() {
  cpu_set_t own, all;
  std::memset(&all, 0xFF, sizeof all);
  if (sched_getaffinity(0, sizeof own, &own) != 0) return usable_cores();
  sched_setaffinity(0, sizeof all, &all);
  const unsigned cores = usable_cores();
  sched_setaffinity(0, sizeof own, &own);
  return cores;
}

void lift_limits() {
  for (const int resource :
       {RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_DATA, RLIMIT_NPROC, RLIMIT_NOFILE, RLIMIT_AS}) {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    // Only a privileged process may raise the hard one too.
    if (setrlimit(resource, &limit) == 0 || getrlimit(resource, &limit) != 0) continue;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
  }
}

}  // namespace booth
