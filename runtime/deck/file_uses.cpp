#include "runtime/deck/file_uses.h"

#include <algorithm>

#include "spool/base/files.h"

namespace booth {
namespace {

constexpr size_t most_remembered = 4096;
constexpr size_t most_suspects = 1000;
constexpr uint64_t kind_bits = 3;

std::string canonical_or_same(const std::string& path) {
  std::error_code failure;
  const Path real = std::filesystem::weakly_canonical(path, failure);
  return failure ? path : real.string();
}

}  // namespace

std::string FileUses::without_links(const std::string& path) {
  std::error_code absent;
  if (std::filesystem::is_symlink(path, absent)) return canonical_or_same(path);
  if (real_folders_.size() == most_remembered) real_folders_.clear();
  const size_t name = path.rfind('/') + 1;
  const auto [folder, is_new] = real_folders_.try_emplace(path.substr(0, name));
  if (is_new) folder->second = Path(canonical_or_same(folder->first)) / "";
  return folder->second + path.substr(name);
}

FileUses::Recent& FileUses::recent(const std::string& path) {
  if (recent_.size() == most_remembered) recent_.clear();
  const auto [known, is_new] = recent_.try_emplace(path);
  if (is_new) {
    known->second.real_path = without_links(path);
    known->second.hash = std::hash<std::string>()(known->second.real_path) & ~kind_bits;
  }
  return known->second;
}

void FileUses::note(Kind kind, const std::string& path, const Node& where) {
  const auto index = static_cast<size_t>(kind);
  Recent& file = recent(path);
  if (suspect_hashes_.empty()) {
    const uint64_t last = std::exchange(file.writers[index], writer_);
    if (kind == Kind::saved ? last != writer_ : last == 0) hashes_.push_back(file.hash | index);
    return;
  }
  if (!std::ranges::binary_search(suspect_hashes_, file.hash)) return;
  Suspect& suspect = suspects_[file.real_path];
  if (suspect.first[index].where == nullptr) {
    suspect.first[index] = {path, &where};
    if (kind == Kind::saved) suspect.writer = writer_;
  } else if (kind == Kind::saved && suspect.writer != writer_ && suspect.rival.where == nullptr) {
    suspect.rival = {path, &where};
  }
}

bool FileUses::find_suspects() {
  std::vector<uint64_t> hashes = std::move(hashes_);
  std::ranges::sort(hashes);
  for (size_t at = 0; at < hashes.size() && suspect_hashes_.size() < most_suspects;) {
    const uint64_t hash = hashes[at] & ~kind_bits;
    std::array<size_t, 4> counts{};
    for (; at < hashes.size() && (hashes[at] & ~kind_bits) == hash; ++at) {
      ++counts[hashes[at] & kind_bits];
    }
    const auto [inputs, references, saves, routes] = counts;
    if ((saves > 0 && saves + references > 1) || (routes > 0 && inputs + saves > 0)) {
      suspect_hashes_.push_back(hash);
    }
  }
  return !suspect_hashes_.empty();
}

void FileUses::report_clashes(Reporter& reporter) const {
  const auto report = [&](const Mention& mention, std::string message, std::string hint) {
    reporter.report(place_of(*mention.where), Mistake::saves_over_reference, std::move(message),
                    std::move(hint));
  };
  for (const auto& [real_path, suspect] : suspects_) {
    const auto& [input, reference, saved, routed] = suspect.first;
    if (saved.where != nullptr && reference.where != nullptr) {
      report(saved, fmt::format("this would save over {}, which is a reference", saved.path),
             fmt::format("{}:{} uses it as `expect`; save under another name",
                         reference.where->file->name, reference.where->line));
    }
    if (suspect.rival.where != nullptr) {
      report(suspect.rival,
             fmt::format("several jobs would save {}, and all but one would be lost",
                         suspect.rival.path),
             "they run side by side; give each its own name, as a matrix symbol in the name does");
    }
    const Node* const other = input.where != nullptr ? input.where : saved.where;
    if (routed.where != nullptr && other != nullptr) {
      report(routed, fmt::format("this route would empty {}, which has another use", routed.path),
             fmt::format("see {}:{}; route to another file", other->file->name, other->line));
    }
  }
}

}  // namespace booth
