#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include <map>
#include <string>
#include <vector>

#include "compiler/frontends/listing.h"
#include "compiler/module/dependency.h"

namespace booth {

/// Whether `name`, as `#include` has it, belongs to NVIDIA's or AMD's kit. A compile does not see
/// those in the system's folders, so that it goes the same way on every machine.
bool is_vendor_header(std::string_view name);

/// The file system as one compile sees it. Each path is looked at once and each file read once,
/// and all that is seen is recorded, absences too: the cache can then tell whether the same
/// compile would see the same again, even if a file changed while Clang was reading.
class SourceFiles : public llvm::vfs::ProxyFileSystem {
 public:
  /// `listing` gets the text of each file, to quote from.
  explicit SourceFiles(Listing& listing);

  /// The text of a source file, recorded as a dependency.
  Result<std::string_view> read(const std::string& path);

  /// Makes `path` read as `text`, whatever is on disk.
  void substitute(const std::string& path, std::string text);

  std::vector<Dependency> dependencies() const;

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override;
  bool exists(const llvm::Twine& path) override { return static_cast<bool>(status(path)); }

 private:
  Dependency& look_at(const std::string& path);
  std::error_code load(const std::string& path);

  Listing& listing_;
  std::map<std::string, Dependency> seen_;
  std::map<std::string, std::string> texts_;
};

}  // namespace booth
