#pragma once

#include "spool/catalog/pieces.h"

namespace booth {

/// Makes the files survive a power cut. That must come before anything in the spool names them.
Status sync_pieces(const Path& folder, std::span<const Piece> pieces);
Status sync_changes(const Path& folder, std::span<const DatasetChange> changes);

}  // namespace booth
