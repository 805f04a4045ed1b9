#include <gmock/gmock.h>

#include "tests/support/scratch_booth.h"

namespace booth {
namespace {

using ::testing::HasSubstr;

TEST(CommandLine, EveryCommandHasHelpWithAnExample) {
  const ScratchBooth booth;
  for (const std::string command : {"submit", "scan", "status", "spool", "query"}) {
    const CommandResult help = booth.run({command, "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, HasSubstr("Examples:\n  booth " + command));
    EXPECT_THAT(help.out, HasSubstr("--json"));
  }
  EXPECT_THAT(booth.run({"--version"}).out,
              ::testing::MatchesRegex("booth [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  EXPECT_FALSE(std::filesystem::exists(booth.home()));
}

}  // namespace
}  // namespace booth
