#include "compiler/module/compiler.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "tests/support/scratch_folder.h"

namespace booth {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
namespace fs = std::filesystem;

const Path real_program = BOOTH_PROGRAM_DIR "/booth-cc";

/// Takes Clang minutes.
constexpr const char* endless_source = R"(
    constexpr long spin(int depth) { return depth == 0 ? 1 : spin(depth - 1) + spin(depth - 1); }
    #define TEN(x) x x x x x x x x x x
    TEN(TEN(TEN(TEN(static_assert(spin(15) > 0);)))))";

template <class Condition>
bool comes_true(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  return condition();
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const Result<std::string> status = read_file(entry.path() / "status");
    if (status && status->find(fmt::format("\nPPid:\t{}\n", parent)) != std::string::npos) {
      children.push_back(std::stoi(status->substr(status->find("\nPid:") + 5)));
    }
  }
  return children;
}

bool is_running(pid_t process) {
  const Result<std::string> status = read_file(fmt::format("/proc/{}/status", process));
  return status && status->find("\nState:\tZ") == std::string::npos;
}

/// The real booth-cc behind a script that notes the process of each start.
class CompilerTest : public testing::Test {
 protected:
  CompilerTest() {
    install("");
    compiler = *Compiler::open(program, cache);
  }

  void install(std::string_view comment) const {
    folder.write(program, fmt::format("#!/bin/sh\n#{}\necho $$ >> '{}/starts'\nexec '{}' \"$@\"\n",
                                      comment, folder.path().string(), real_program.string()));
    fs::permissions(program, fs::perms::owner_all);
  }

  std::vector<pid_t> starts() const {
    std::ifstream file(folder.path() / "starts");
    return {std::istream_iterator<pid_t>(file), {}};
  }

  BuiltModule compile() const { return *compiler->compile(request); }

  /// The type of the kernel's parameter, and whether it came from the cache.
  std::string outcome() const {
    const BuiltModule reply = compile();
    if (!reply.module) return reply.listing;
    return std::string(name_of(*reply.module->kernels[0].parameters[0].type)) +
           (reply.from_cache ? " cached" : "");
  }

  template <class Work>
  static pid_t in_process(Work work) {
    const pid_t child = fork();
    if (child == 0) _exit(work());
    return child;
  }

  static int exit_status_of(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
  }

  const ScratchFolder folder;
  const Path program = folder.path() / "bin/booth-cc";
  const Path cache = folder.path() / "cache";
  const Path header = folder.write("late/real.h", "typedef float real;");
  CompileRequest request{
      .path = folder.write("src/k.cu", "#include \"real.h\"\n__global__ void k(real* x) {}\n"),
      .includes = {folder.path() / "early", folder.path() / "late"}};
  std::unique_ptr<Compiler> compiler;
};

TEST_F(CompilerTest, AHitIsTheSameReplyAndStartsNothing) {
  folder.write(header, "#warning careful\ntypedef float real;");
  const BuiltModule first = compile();
  compiler = *Compiler::open(program, cache);
  const BuiltModule second = compile();
  EXPECT_TRUE(second.from_cache);
  EXPECT_EQ(second.warnings, 1);
  EXPECT_EQ(second.listing, first.listing);
  EXPECT_EQ(encode(*second.module), encode(*first.module));
  EXPECT_EQ(starts().size(), 1);
}

TEST_F(CompilerTest, LinksAndVariantsAreCachedToo) {
  const SharedModule other = compiler->compile({.path = "/deck.job", .inline_source = ""})->module;
  const std::vector link{compile().module, other};
  const LoadModule linked = *compiler->link(link)->module;
  VariantRequest variant{.module = linked, .symbol = linked.kernels.at(0).symbol};
  const VariantReply first = *compiler->variant(variant);
  compiler = *Compiler::open(program, cache);
  EXPECT_TRUE(compiler->link(link)->from_cache);
  EXPECT_EQ(compiler->variant(variant)->shared_object, first.shared_object);
  EXPECT_EQ(starts().size(), 1);
  variant.block = {64};
  EXPECT_NE(compiler->variant(variant)->shared_object, "");
  EXPECT_EQ(starts().size(), 2);
}

TEST_F(CompilerTest, NoticesAHeaderThatKeptItsSizeAndTime) {
  EXPECT_EQ(outcome(), "f32");
  const auto written = fs::last_write_time(header);
  folder.write(header, "typedef short real;");
  fs::last_write_time(header, written);
  EXPECT_EQ(outcome(), "i16");
  EXPECT_EQ(outcome(), "i16 cached");
}

TEST_F(CompilerTest, NoticesANewHeaderEarlierOnThePath) {
  EXPECT_EQ(outcome(), "f32");
  folder.write("early/other.h", "");
  EXPECT_EQ(outcome(), "f32");
  folder.write("early/real.h", "typedef int real;");
  EXPECT_EQ(outcome(), "i32");
  const Path beside = folder.write("src/real.h", "typedef double real;");
  EXPECT_EQ(outcome(), "f64");
  fs::remove(beside);
  EXPECT_EQ(outcome(), "i32");
}

TEST_F(CompilerTest, NoticesAFileThatWasOnlyAskedAbout) {
  folder.write(header,
               "#if __has_include(\"wide\")\n#define real double\n#else\n#define real int\n#endif");
  EXPECT_EQ(outcome(), "i32");
  const Path flag = folder.write("late/wide", "");
  EXPECT_EQ(outcome(), "f64");
  fs::remove(flag);
  EXPECT_EQ(outcome(), "i32");
}

TEST_F(CompilerTest, NoticesALinkThatLeadsElsewhere) {
  const Path link = folder.path() / "src/real.h";
  fs::create_symlink(header, link);
  EXPECT_EQ(outcome(), "f32");
  fs::remove(link);
  fs::create_symlink(folder.write("other.h", "typedef int real;"), link);
  EXPECT_EQ(outcome(), "i32");
}

TEST_F(CompilerTest, NoticesTheSourceItsDefinesAndAMissingHeader) {
  folder.write(header, "typedef T real;");
  request.defines = {"T=int"};
  EXPECT_EQ(outcome(), "i32");
  request.defines = {"T=double"};
  EXPECT_EQ(outcome(), "f64");
  request.instances = {"absent<int>"};
  EXPECT_EQ(outcome(), "f64");
  folder.write(request.path, "#include \"real.h\"\n__global__ void k(char* x) {}\n");
  EXPECT_EQ(outcome(), "i8");
  fs::remove(header);
  EXPECT_THAT(outcome(), HasSubstr("'real.h' file not found"));
}

TEST_F(CompilerTest, NoticesANewCompilerOrLibrary) {
  EXPECT_EQ(outcome(), "f32");
  install("rebuilt");
  compiler = *Compiler::open(program, cache);
  EXPECT_EQ(outcome(), "f32");
  folder.write("lib/booth/math.bc", "");
  compiler = *Compiler::open(program, cache);
  EXPECT_EQ(outcome(), "f32");
  EXPECT_EQ(outcome(), "f32 cached");
}

TEST_F(CompilerTest, ADamagedEntryIsAMiss) {
  EXPECT_EQ(outcome(), "f32");
  Path entry;
  for (const auto& file : fs::recursive_directory_iterator(cache)) {
    if (file.is_regular_file() && file.file_size() > 0) entry = file;
  }
  std::string flipped = *read_file(entry);
  flipped[flipped.size() / 2] ^= 1;
  for (const std::string& damaged : {flipped, flipped.substr(0, 200), std::string()}) {
    folder.write(entry, damaged);
    compiler = *Compiler::open(program, cache);
    EXPECT_EQ(outcome(), "f32");
    compiler = *Compiler::open(program, cache);
    EXPECT_EQ(outcome(), "f32 cached");
  }
}

TEST_F(CompilerTest, WorksWithoutAPlaceForItsCache) {
  compiler = *Compiler::open(program, header / "cache");
  EXPECT_EQ(outcome(), "f32");
  EXPECT_EQ(outcome(), "f32 cached");
}

TEST_F(CompilerTest, AHitInMemorySharesTheModuleAndNamesTheUsersFiles) {
  const BuiltModule first = compile();
  fs::remove_all(cache);
  const BuiltModule second = compile();
  EXPECT_EQ(second.module, first.module);
  EXPECT_THAT(second.inputs, testing::UnorderedElementsAre(request.path, header));
}

TEST_F(CompilerTest, TheHashFollowsOnlyWhatMatters) {
  const std::string first = compile().module->hash;
  folder.write(header, "typedef float real;  // A comment.\ninline __device__ void unused() {}");
  request.defines = {"UNUSED=1"};
  EXPECT_EQ(compile().module->hash, first);
  folder.write(request.path, "#include \"real.h\"\n__global__ void k(real* x) { *x = 1; }\n");
  EXPECT_NE(compile().module->hash, first);
}

TEST_F(CompilerTest, ProcessesThatAskAtOnceCompileOnce) {
  std::vector<pid_t> members(8);
  for (pid_t& member : members) member = in_process([&] { return compile().from_cache ? 2 : 1; });
  int total = 0;
  for (const pid_t member : members) total += exit_status_of(member);
  EXPECT_EQ(total, 1 + 7 * 2);
  EXPECT_EQ(starts().size(), 1);
}

TEST_F(CompilerTest, ACrashCostsOneRequest) {
  const Result<BuiltModule> crashed =
      compiler->compile({.path = "/deck.job", .inline_source = "#pragma clang __debug crash\n"});
  ASSERT_FALSE(crashed);
  EXPECT_THAT(crashed.error().message,
              testing::StartsWith("BTH0690E the compiler failed: booth-cc died of signal"));
  EXPECT_EQ(outcome(), "f32");
  EXPECT_EQ(starts().size(), 1);
}

TEST_F(CompilerTest, StartsAgainAfterBeingKilled) {
  EXPECT_EQ(outcome(), "f32");
  kill(starts().at(0), SIGKILL);
  ASSERT_TRUE(comes_true([&] { return !is_running(starts()[0]); }));
  folder.write(header, "typedef int real;");
  EXPECT_EQ(outcome(), "i32");
  EXPECT_EQ(starts().size(), 2);
}

TEST_F(CompilerTest, EndsARequestWhoseClientHasGone) {
  const pid_t client = in_process([&] {
    return compiler->compile({.path = "/deck.job", .inline_source = endless_source}) ? 0 : 1;
  });
  ASSERT_TRUE(comes_true([&] { return !starts().empty() && !children_of(starts()[0]).empty(); }));
  const pid_t worker = children_of(starts()[0]).at(0);
  kill(client, SIGKILL);
  exit_status_of(client);
  EXPECT_TRUE(comes_true([&] { return !is_running(worker); }));
  EXPECT_EQ(outcome(), "f32");
}

TEST_F(CompilerTest, HoldsNoneOfItsClientsFilesAndEndsWithThem) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  compiler = *Compiler::open(program, cache);
  EXPECT_EQ(outcome(), "f32");
  writer = {};
  pollfd closed{reader.get()};
  EXPECT_EQ(poll(&closed, 1, 30'000), 1);
  const pid_t server = starts().at(0);
  EXPECT_EQ(fs::read_symlink(fmt::format("/proc/{}/fd/1", server)), "/dev/null");
  compiler.reset();
  EXPECT_TRUE(comes_true([&] { return !is_running(server); }));
}

TEST_F(CompilerTest, SaysWhyItCannotStart) {
  fs::remove(program);
  for (int attempt = 0; attempt < 2; ++attempt) {
    const Result<BuiltModule> reply = compiler->compile(request);
    ASSERT_FALSE(reply);
    EXPECT_THAT(reply.error().message,
                EndsWith("cannot start " + program.string() + ": No such file or directory"));
  }
}

}  // namespace
}  // namespace booth
