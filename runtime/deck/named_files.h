#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/deck/reporter.h"

namespace booth {

/// The files that decks name. It remembers what the file system said, so that a matrix asks once,
/// and a member expands the same way whatever has changed on the disk since.
class NamedFiles {
 public:
  const DeckFile& load(const std::string& name, Reporter& reporter);

  /// The absolute path of `name`, seen from `folder`.
  const std::string& resolve(const std::string& folder, const std::string& name);

  /// The `.proc` files in a folder, by their lower-case names without the extension.
  const std::map<std::string, std::string>& procedures_in(const std::string& folder);

  struct Problem {
    std::string message;  ///< Empty if there is none.
    std::string hint;
  };
  enum class Use : uint8_t { file, folder, table };

  /// Why the path cannot be used in this way. `column` is a table's.
  const Problem& problem_with(const std::string& path, Use use, const std::string& column = "");

  /// True also of a table that cannot be read: that is reported once, where it is named.
  bool may_have_column(const std::string& table, const std::string& column);

  /// What is noted from now on is another member's.
  void start_member() { ++member_; }
  void note_reference(const std::string& path, const Node& where);
  void note_input(const std::string& path, const Node& where);
  void note_saved(const std::string& path, const Node& where);
  void note_routed(const std::string& path, const Node& where);

  /// Reports, under whatever names, each `save` over a reference, and each route to a file that the
  /// decks have another use for. Also reports a file that several members save.
  void refuse_overwriting(Reporter& reporter) const;

 private:
  std::string nearest_file(const std::string& path);

  std::map<std::string, std::unique_ptr<DeckFile>> decks_;
  std::unordered_map<std::string, std::string> paths_;
  std::map<std::string, std::map<std::string, std::string>> procedures_;
  std::unordered_map<std::string, Problem> problems_;
  std::unordered_map<std::string, const Node*> references_, inputs_, saved_, routed_;
  std::unordered_map<std::string, size_t> savers_;
  std::map<std::string, const Node*> saved_by_several_;
  size_t member_ = 0;
  int searches_ = 0;
};

}  // namespace booth
