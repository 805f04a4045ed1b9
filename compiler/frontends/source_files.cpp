#include "compiler/frontends/source_files.h"

#include <llvm/Support/MemoryBuffer.h>

#include "compiler/frontends/build_settings.h"
#include "compiler/module/compiler.h"
#include "spool/base/hash.h"

namespace booth {
namespace {

constexpr uint64_t largest_source_bytes = 256 << 20;

class TextFile final : public llvm::vfs::File {
 public:
  TextFile(llvm::vfs::Status status, const std::string& text)
      : status_(std::move(status)), text_(text) {}

  llvm::ErrorOr<llvm::vfs::Status> status() override { return status_; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name, int64_t,
                                                               bool, bool) override {
    return llvm::MemoryBuffer::getMemBuffer(text_, name.str());
  }
  std::error_code close() override { return {}; }

 private:
  llvm::vfs::Status status_;
  llvm::StringRef text_;
};

/// Precompiled headers count as part of the compiler's build, and are better mapped than read.
bool is_precompiled(const std::string& path) {
  return path.ends_with(".pch") && Path(path).parent_path() == library_folder(program_folder());
}

bool is_installed_vendor_header(std::string_view path) {
  if (path.starts_with(resource_folder)) return false;  // Clang has a cuda_wrappers of its own.
  return std::ranges::any_of(system_folders, [&](std::string_view folder) {
    return path.starts_with(folder) && path.substr(folder.size()).starts_with('/') &&
           is_vendor_header(path.substr(folder.size() + 1));
  });
}

PathOwner owner_of(const std::string& path) {
  const auto lies_in = [&](std::string_view folder) {
    return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
  };
  static const std::string ours = library_folder(program_folder());
  if (lies_in(ours)) return PathOwner::booth;
  const bool is_system = lies_in(resource_folder) || std::ranges::any_of(system_folders, lies_in);
  return is_system ? PathOwner::system : PathOwner::user;
}

}  // namespace

bool is_vendor_header(std::string_view name) {
  constexpr std::string_view beginnings[] = {"cccl/",
                                             "channel_descriptor.",
                                             "cooperative_groups",
                                             "crt/",
                                             "cub/",
                                             "cublas",
                                             "cuda",
                                             "cudnn",
                                             "cufft",
                                             "curand",
                                             "cusolver",
                                             "cusparse",
                                             "device_types.",
                                             "driver_functions.",
                                             "hip",
                                             "library_types.",
                                             "mma.",
                                             "nccl",
                                             "npp",
                                             "nv",
                                             "roc",
                                             "sm_",
                                             "surface_",
                                             "texture_",
                                             "thrust/"};
  return std::ranges::any_of(
      beginnings, [&](std::string_view beginning) { return name.starts_with(beginning); });
}

SourceFiles::SourceFiles(Listing& listing)
    : ProxyFileSystem(llvm::vfs::getRealFileSystem()), listing_(listing) {}

Dependency& SourceFiles::look_at(const std::string& path) {
  const auto [entry, is_new] = seen_.try_emplace(path);
  if (is_new) entry->second = {.path = path, .kind = kind_at(path), .owner = owner_of(path)};
  return entry->second;
}

std::error_code SourceFiles::load(const std::string& path) {
  if (texts_.contains(path)) return {};
  const llvm::ErrorOr<llvm::vfs::Status> found = status(path);
  if (!found) return found.getError();
  Dependency& dependency = look_at(path);
  if (dependency.kind == PathKind::folder) return make_error_code(std::errc::is_a_directory);
  if (dependency.kind != PathKind::file) return make_error_code(std::errc::not_supported);
  if (found->getSize() > largest_source_bytes) return make_error_code(std::errc::file_too_large);
  // Volatile, so that it is copied: a mapped file could change between hashing and parsing.
  const auto bytes = llvm::MemoryBuffer::getFile(path, false, false, /*IsVolatile=*/true);
  if (!bytes) return bytes.getError();
  dependency.hash = content_hash((*bytes)->getBuffer());
  substitute(path, (*bytes)->getBuffer().str());
  return {};
}

Result<std::string_view> SourceFiles::read(const std::string& path) {
  if (const std::error_code failure = load(path)) {
    return error("cannot read {}: {}", path, failure.message());
  }
  return std::string_view(texts_[path]);
}

void SourceFiles::substitute(const std::string& path, std::string text) {
  listing_.add_source(path, texts_[path] = std::move(text));
}

std::vector<Dependency> SourceFiles::dependencies() const {
  std::vector<Dependency> all;
  all.reserve(seen_.size());
  for (const auto& [path, dependency] : seen_) all.push_back(dependency);
  return all;
}

llvm::ErrorOr<llvm::vfs::Status> SourceFiles::status(const llvm::Twine& name) {
  const std::string path = name.str();
  const auto text = texts_.find(path);
  if (text == texts_.end() &&
      (is_installed_vendor_header(path) || look_at(path).kind == PathKind::absent)) {
    return make_error_code(std::errc::no_such_file_or_directory);
  }
  llvm::ErrorOr<llvm::vfs::Status> found = ProxyFileSystem::status(path);
  if (text == texts_.end()) return found;
  // The real identity is what lets `#pragma once` know a file under another name.
  return llvm::vfs::Status(path, found ? found->getUniqueID() : llvm::vfs::getNextVirtualUniqueID(),
                           {}, 0, 0, text->second.size(), llvm::sys::fs::file_type::regular_file,
                           llvm::sys::fs::all_read);
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> SourceFiles::openFileForRead(
    const llvm::Twine& name) {
  const std::string path = name.str();
  if (is_precompiled(path)) return ProxyFileSystem::openFileForRead(path);
  if (const std::error_code failure = load(path)) return failure;
  return std::make_unique<TextFile>(*status(path), texts_[path]);
}

}  // namespace booth
