#pragma once

#include <array>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/deck/reporter.h"

namespace booth {

/// Finds the files that a submission would spoil, under whatever names: a reference that is saved
/// over, a file that several jobs save, and a route to a file that has another use.
///
/// Every member may name files of its own, so at first only a hash of each is kept. If some clash,
/// the members must be noted once more, and those files are then followed by name.
class FileUses {
 public:
  enum class Kind : uint8_t { input, reference, saved, routed };

  /// Saves by different writers happen side by side: each job is one, and each instance in it.
  uint64_t writer() const { return writer_; }
  void start_writer() { writer_ = ++writer_count_; }
  void resume_writer(uint64_t writer) { writer_ = writer; }

  void note(Kind kind, const std::string& path, const Node& where);

  /// Ends the first round, and says whether a second is needed.
  bool find_suspects();
  void report_clashes(Reporter& reporter) const;

 private:
  struct Recent {
    std::string real_path;
    uint64_t hash = 0;
    std::array<uint64_t, 4> writers{};  // The last for each kind.
  };
  struct Mention {
    std::string path;
    const Node* where = nullptr;
  };
  struct Suspect {
    std::array<Mention, 4> first;  // Of each kind.
    uint64_t writer = 0;
    Mention rival;  // A save by another writer.
  };

  Recent& recent(const std::string& path);
  std::string without_links(const std::string& path);

  std::unordered_map<std::string, Recent> recent_;
  std::unordered_map<std::string, std::string> real_folders_;
  std::vector<uint64_t> hashes_;  // With the kind in the lowest two bits.
  std::vector<uint64_t> suspect_hashes_;
  std::map<std::string, Suspect> suspects_;
  uint64_t writer_ = 0;
  uint64_t writer_count_ = 0;
};

}  // namespace booth
