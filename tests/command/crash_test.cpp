#include <gmock/gmock.h>

#include <atomic>
#include <csignal>
#include <map>
#include <random>
#include <thread>

#include "spool/base/processes.h"
#include "spool/base/text.h"
#include "tests/support/home_processes.h"
#include "tests/support/scratch_booth.h"

namespace booth {
namespace {

// Each program notes that it ran before it does anything else, and one leaves a daemon behind.
constexpr const char* deck = R"(job: CRASH
set: {TAG: 0, NOTE: 'echo "$$BOOTH_JOB $$BOOTH_STEP" >> ran.txt; echo "$$BOOTH_STEP"'}
matrix: {I: [1, 2, 3]}
steps:
  - {name: FIRST, shell: 'eval "$NOTE"; setsid sleep 600 > /dev/null 2>&1 & sleep 0.00$I'}
  - {name: COMP, compile: k.cu, define: {SCALE: $TAG % 16 + 1}}
  - {name: GO, run: scale, threads: 5000, args: {x: {shape: 5120, init: iota}}}
  - {name: AGAIN, shell: 'eval "$NOTE"; seq 20000', retry: 50}
  - name: SIDE
    matrix: {J: [1, 2]}
    steps:
      - {name: SAY, shell: 'eval "$NOTE"'}
      - {name: CHECK, validate: GO.x, expect: {expr: 'i < 5120 ? i * ($TAG % 16 + 1) : 0'}}
  - {name: STORE, copy: GO.x, to: {dsn: CRASH.G$I(+1), limit: 10000}}
  - {name: LAST, shell: 'eval "$NOTE"', if: always}
)";
constexpr const char* kernel =
    "__global__ void scale(int* x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= SCALE; }";

int number_from_environment(const char* name, int usual) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoi(value) : usual;
}

/// Kills one of booth's processes, those of one kind, or all. False if there was none.
bool kill_some(const Path& home, std::mt19937& random) {
  const std::array<const char*, 8> names = {"booth",           "booth",           "booth",
                                            "booth-scheduler", "booth-scheduler", "booth-initiator",
                                            "booth-initiator", "booth-cc"};
  std::vector<pid_t> victims = processes_of(home, names[random() % names.size()]);
  // A child that is about to become a step's program has its initiator's name.
  std::erase_if(victims, [](pid_t victim) {
    const std::optional<Process> process = find_process(victim);
    const std::optional<Process> parent = process ? find_process(process->parent) : std::nullopt;
    return parent && parent->name == "booth-initiator";
  });
  std::shuffle(victims.begin(), victims.end(), random);
  if (random() % 2 == 0 && victims.size() > 1) victims.resize(1);
  for (const pid_t victim : victims) kill(victim, SIGKILL);
  return !victims.empty();
}

// BOOTH_CRASHES=1000 runs it in full, and BOOTH_CRASH_SEED draws other moments.
TEST(Crash, KillsAtRandomMomentsLoseNothingAndRepeatNothing) {
  const ScratchBooth booth;
  booth.write("test.job", deck);
  booth.write("k.cu", kernel);
  booth.write("home/settings.yaml", "cores: 3\nidle: 100ms\n");
  std::map<int, std::string> acknowledged;
  std::vector<std::pair<int, int>> waited;
  std::vector<CommandResult> faults;
  std::atomic<bool> is_over = false;
  std::thread user([&] {
    for (int tag = 0; !is_over; ++tag) {
      std::vector<std::string> words = {"submit", "test.job", "--set", fmt::format("TAG={}", tag)};
      const bool waits = tag % 3 == 2;
      if (!waits) words.emplace_back("--detach");
      const CommandResult result = booth.run(words);
      if (result.status == 128 + SIGKILL) continue;
      if (result.status != 0 && (!waits || result.status != 12)) faults.push_back(result);
      acknowledged[tag] = waits ? "" : result.out;
      if (waits) waited.emplace_back(tag, result.status);
    }
  });
  std::mt19937 random(number_from_environment("BOOTH_CRASH_SEED", 1));
  for (int kills = number_from_environment("BOOTH_CRASHES", 60); kills > 0;) {
    // The moment of the kill is the test's input; nothing waits on it.
    std::this_thread::sleep_for(
        std::chrono::microseconds(random() % (random() % 4 == 0 ? 150'000 : 20'000)));
    kills -= kill_some(booth.home(), random) ? 1 : 0;
  }
  is_over = true;
  user.join();
  for (const CommandResult& fault : faults) {
    ADD_FAILURE() << fault.status << ": " << fault.err << fault.out;
  }
  // The request of a command that was killed may still be on its way in.
  ASSERT_TRUE(eventually([&] {
    EXPECT_THAT(booth.run({"wait", "--quiet"}).status, ::testing::AnyOf(0, 12));
    return booth.query("select count(*) from jobs where state <> 'ended'") == "0";
  }));

  // Nothing that was acknowledged is lost, and no submission was entered twice or in part.
  const std::string tagged =
      "jobs join symbols on job = id and step is null and symbols.name = 'TAG'";
  const std::string submissions = '\n' + booth.query(
                                             "select value, printf('JOB%05d-JOB%05d', min(id), "
                                             "max(id)), max(outcome <> 'ok') * 12 from " +
                                             tagged + " group by value");
  for (const auto& [tag, ids] : acknowledged) {
    EXPECT_THAT(submissions, ::testing::HasSubstr(fmt::format("\n{},{}", tag, chomp(ids))));
  }
  for (const auto& [tag, status] : waited) {
    EXPECT_THAT(submissions + '\n',
                ::testing::ContainsRegex(fmt::format("\n{},[^,]*,{}\n", tag, status)));
  }
  EXPECT_EQ(booth.query("select value from " + tagged + " group by value having count(*) <> 3"),
            "");
  EXPECT_EQ(booth.query("select id, state, outcome, abend, cause from jobs where outcome is not "
                        "'ok' and abend is not 'S2F3'"),
            "");
  EXPECT_EQ(booth.query("select job, name, state, cause from steps where state in ('pending', "
                        "'running') or failed and abend is not 'S2F3'"),
            "");
  EXPECT_NE(booth.query("select count(*) from steps where abend = 'S2F3'"), "0");
  EXPECT_NE(booth.query("select count(*) from jobs where outcome = 'ok'"), "0");

  // A step ran no more often than the spool says, and one that ended did run and has its output.
  std::map<std::string, int> runs;
  const std::string ran = *read_file(booth.path() / "ran.txt");
  for (const std::string_view line : lines_of(ran)) ++runs[std::string(chomp(line))];
  const std::string steps = booth.query(
      "select printf('%02d%d', attempts, state = 'ended') || printf('JOB%05d ', job) || name from "
      "steps where verb = 'shell'");
  for (const std::string_view line : lines_of(steps)) {
    const int count = runs[std::string(chomp(line.substr(3)))];
    EXPECT_LE(count, std::stoi(std::string(line.substr(0, 2)))) << line;
    EXPECT_GE(count, line[2] - '0') << line;
  }
  EXPECT_EQ(runs.size(), lines_of(steps).size()) << "a step ran that the spool does not have";
  EXPECT_EQ(booth.query("select job, name from steps where attempts > 1 and name <> 'AGAIN'"), "");
  EXPECT_EQ(
      booth.query(
          R"(select job, name from steps where verb = 'shell' and state = 'ended' and attempts = 1 and
      (select lines from outputs where outputs.job = steps.job and step = name and dd = 'SYSPRINT') is not iif(name = 'AGAIN', 20001, 1))"),
      "");
  EXPECT_EQ(booth.query("select count(*) from datasets"),
            booth.query("select count(*) from jobs where outcome = 'ok'"));
  EXPECT_EQ(booth.query("pragma integrity_check"), "ok");

  EXPECT_TRUE(eventually([&] { return processes_of(booth.home()).empty(); }));
  for (const auto& file : std::filesystem::directory_iterator(booth.home() / "run")) {
    EXPECT_THAT(file.path().extension().string(), ::testing::AnyOf("", ".lock", ".submission"));
  }
  fmt::print("jobs, interrupted steps: {}\n",
             booth.query("select count(*), (select count(*) from abends) from jobs"));
}

}  // namespace
}  // namespace booth
