#include "runtime/scheduler/protocol.h"

#include <sys/stat.h>

#include "compiler/module/compiler.h"

namespace booth {

JobIds JobIds::of(const JobSelection& jobs) {
  JobIds ids;
  for (const JobRange& range : jobs.ranges()) {
    ids.bounds.insert(ids.bounds.end(), {range.first, range.last});
  }
  return ids;
}

JobSelection JobIds::selection() const {
  JobSelection jobs;
  for (size_t at = 0; at + 1 < bounds.size(); at += 2) jobs.add(bounds[at], bounds[at + 1]);
  return jobs;
}

const Greeting& own_greeting() {
  static const Greeting greeting = [] {
    const Path program = std::filesystem::read_symlink("/proc/self/exe");
    struct stat file{};
    stat("/proc/self/exe", &file);
    return Greeting{
        .program = program,
        .build = fmt::format("{} {} {}.{} {}", file.st_dev, file.st_ino, file.st_mtim.tv_sec,
                             file.st_mtim.tv_nsec, build_of(program.parent_path() / "booth-cc"))};
  }();
  return greeting;
}

}  // namespace booth
