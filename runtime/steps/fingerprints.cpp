#include "runtime/steps/fingerprints.h"

#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <ctime>

#include "spool/base/files.h"
#include "spool/base/hash.h"

namespace booth {
namespace {

// A larger file is known by its size and time, which spares reading it twice.
constexpr off_t most_hashed_bytes = 16 << 20;
constexpr size_t most_known_files = 4096;

/// Collects the paths that an action reads.
struct InputPaths {
  const Job& job;
  std::vector<std::string>& paths;

  void operator()(const auto&) const {}
  template <class... Kinds>
  void operator()(const std::variant<Kinds...>& value) const {
    std::visit(*this, value);
  }
  template <class Item>
  void operator()(const std::vector<Item>& items) const {
    for (const Item& item : items) (*this)(item);
  }

  void operator()(const std::string& path) const {
    if (!path.empty()) paths.push_back(path);
  }
  void operator()(const FileData& data) const { (*this)(data.path); }
  void operator()(const DataDescription& data) const { (*this)(data.source); }
  void operator()(const DataDefinition& file) const { (*this)(file.data); }
  void operator()(const Argument& argument) const { (*this)(argument.value); }
  void operator()(const StructValue& value) const { (*this)(value.fields); }
  void operator()(const LinkStep& step) const { (*this)(step.modules); }
  void operator()(const ValidateStep& step) const { (*this)(step.expect); }

  void operator()(const RunStep& step) const {
    (*this)(step.arguments);
    (*this)(step.globals);
    (*this)(step.columns);
    if (step.stored_module) (*this)(*step.stored_module);
  }

  // A word such as `model.py` is an input if there is such a file.
  void operator()(const HostStep& step) const {
    (*this)(step.files);
    const std::string folder = job.file.substr(0, job.file.rfind('/') + 1);
    for (const std::string& word : step.words) {
      if (word.size() > PATH_MAX || word.find_first_of("./") == word.npos) continue;
      paths.push_back(word.starts_with('/') ? word : folder + word);
    }
  }
};

}  // namespace

std::vector<Fingerprint> Fingerprints::of_inputs(const Job& job, const Step& step,
                                                 std::vector<std::string> others) {
  InputPaths{job, others}(step.action);
  std::ranges::sort(others);
  others.erase(std::unique(others.begin(), others.end()), others.end());
  std::vector<Fingerprint> inputs;
  for (std::string& path : others) {
    std::string digest = digest_of(path);
    if (!digest.empty()) inputs.push_back({std::move(path), std::move(digest)});
  }
  return inputs;
}

std::string Fingerprints::digest_of(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return {};
  if (file.st_size == 0) return "empty";  // As the files of /proc say, which may never end.
  if (file.st_size > most_hashed_bytes) {
    return fmt::format("{} {}.{}", file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
  }
  const std::string status =
      encode(file.st_ino) + encode(file.st_ctim.tv_sec) + encode(file.st_ctim.tv_nsec);
  if (known_.size() > most_known_files) known_.clear();
  Known& known = known_[path];
  if (known.status == status) return known.digest;
  // A file that changed within this tick of the clock could change again unseen.
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  const bool settled =
      std::pair(file.st_ctim.tv_sec, file.st_ctim.tv_nsec) < std::pair(now.tv_sec, now.tv_nsec);
  const Result<std::string> bytes = read_file(path);
  known = {settled ? status : "", bytes ? content_hash(*bytes) : ""};
  return known.digest;
}

}  // namespace booth
