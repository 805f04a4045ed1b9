#include "spool/catalog/piece_sync.h"

#include <fcntl.h>
#include <unistd.h>

namespace booth {
namespace {

// A loop may write a file in each iteration. Each sync waits for the disk, for milliseconds, so
// past this many it is quicker to sync the whole file system, other programs' writes and all.
constexpr size_t most_synced_singly = 64;

Status sync_path(const Path& path, int (*sync)(int)) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || sync(file.get()) != 0) return os_error("write " + path.string());
  return {};
}

}  // namespace

Status sync_pieces(const Path& folder, std::span<const Piece> pieces) {
  if (pieces.empty()) return {};
  if (pieces.size() > most_synced_singly) return sync_path(folder, syncfs);
  for (const Piece& piece : pieces) BOOTH_TRY(sync_path(folder / piece.file, fsync));
  return sync_path(folder, fsync);
}

Status sync_changes(const Path& folder, std::span<const DatasetChange> changes) {
  std::vector<Piece> pieces;
  for (const DatasetChange& change : changes) {
    pieces.insert(pieces.end(), change.content.pieces.begin(), change.content.pieces.end());
  }
  return sync_pieces(folder, pieces);
}

}  // namespace booth
