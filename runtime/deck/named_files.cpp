#include "runtime/deck/named_files.h"

#include <algorithm>

#include "runtime/data/input_file.h"
#include "runtime/data/table.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

// Sorted; none if the folder cannot be read.
std::vector<std::string> names_in(const Path& folder) {
  std::vector<std::string> names;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::string without_links(const Path& path) {
  std::error_code failure;
  const Path real = std::filesystem::weakly_canonical(path, failure);
  return failure ? path : real;
}

using Mentions = std::unordered_map<std::string, const Node*>;

template <class Visit>
void for_each_clash(const Mentions& written, const Mentions& used, Visit visit) {
  if (written.empty() || used.empty()) return;
  Mentions really_used;
  for (const auto& [path, where] : used) really_used.emplace(without_links(path), where);
  for (const auto& [path, where] : written) {
    const auto found = really_used.find(without_links(path));
    if (found != really_used.end()) visit(path, *where, *found->second);
  }
}

}  // namespace

const DeckFile& NamedFiles::load(const std::string& name, Reporter& reporter) {
  std::unique_ptr<DeckFile>& file = decks_[name];
  if (!file) file = load_deck_file(name, reporter);
  return *file;
}

const std::string& NamedFiles::resolve(const std::string& folder, const std::string& name) {
  const auto [known, is_new] =
      paths_.try_emplace(name.starts_with('/') ? name : folder + "/" + name);
  if (is_new) {
    // After a link, `..` is not the folder that it seems to be.
    const Path path = known->first;
    known->second = name.find("..") == std::string::npos
                        ? path.lexically_normal()
                        : without_links(path.parent_path()) / path.filename();
  }
  return known->second;
}

const std::map<std::string, std::string>& NamedFiles::procedures_in(const std::string& folder) {
  const auto [known, is_new] = procedures_.try_emplace(folder);
  if (!is_new) return known->second;
  for (const std::string& name : names_in(folder)) {
    const Path lowered = lower_case(name);
    if (lowered.extension() == ".proc") known->second.emplace(lowered.stem(), Path(folder) / name);
  }
  return known->second;
}

std::string NamedFiles::nearest_file(const std::string& path) {
  // Each search lists a folder, and a matrix may miss a file in every member.
  constexpr int most_searches = 100;
  if (++searches_ > most_searches) return "";
  return suggestion(Path(path).filename().string(), names_in(Path(path).parent_path()));
}

const NamedFiles::Problem& NamedFiles::problem_with(const std::string& path, Use use,
                                                    const std::string& column) {
  const auto [known, is_new] = problems_.try_emplace(static_cast<char>(use) + path + '\0' + column);
  Problem& problem = known->second;
  if (!is_new) return problem;
  std::error_code failure;
  if (use == Use::folder) {
    if (!std::filesystem::is_directory(path, failure)) {
      problem = {"there is no folder " + path, nearest_file(path)};
    }
  } else if (const Result<InputFile> file = InputFile::open(path); !file) {
    problem = {file.error().message,
               std::filesystem::exists(path, failure) ? "" : nearest_file(path)};
  } else if (use == Use::table) {
    if (const Status found = check_column(path, column); !found) {
      problem.message = found.error().message;
    }
  }
  return problem;
}

bool NamedFiles::may_have_column(const std::string& table, const std::string& column) {
  return !table.empty() && (!problem_with(table, Use::file).message.empty() ||
                            problem_with(table, Use::table, column).message.empty());
}

void NamedFiles::note_reference(const std::string& path, const Node& where) {
  references_.try_emplace(path, &where);
}

void NamedFiles::note_saved(const std::string& path, const Node& where) {
  saved_.try_emplace(path, &where);
  if (savers_.try_emplace(path, member_).first->second != member_) {
    saved_by_several_.try_emplace(path, &where);
  }
}

void NamedFiles::note_input(const std::string& path, const Node& where) {
  inputs_.try_emplace(path, &where);
}

void NamedFiles::note_routed(const std::string& path, const Node& where) {
  routed_.try_emplace(path, &where);
}

void NamedFiles::refuse_overwriting(Reporter& reporter) const {
  for_each_clash(
      saved_, references_, [&](const std::string& path, const Node& where, const Node& use) {
        reporter.report(place_of(where), Mistake::saves_over_reference,
                        fmt::format("this would save over {}, which is a reference", path),
                        fmt::format("{}:{} uses it as `expect`; save under another name",
                                    use.file->name, use.line));
      });
  for (const auto& [path, where] : saved_by_several_) {
    reporter.report(
        place_of(*where), Mistake::saves_over_reference,
        fmt::format("several jobs would save {}, and all but one would be lost", path),
        "they run side by side; give each its own name, as a matrix symbol in the name does");
  }
  if (routed_.empty()) return;
  Mentions in_use = inputs_;
  in_use.insert(saved_.begin(), saved_.end());
  for (const auto& [name, deck] : decks_) {
    if (!deck->documents.empty()) in_use.emplace(deck->path, deck->documents[0]);
  }
  for_each_clash(routed_, in_use, [&](const std::string& path, const Node& where, const Node& use) {
    reporter.report(place_of(where), Mistake::saves_over_reference,
                    fmt::format("this route would empty {}, which has another use", path),
                    fmt::format("see {}:{}; route to another file", use.file->name, use.line));
  });
}

}  // namespace booth
