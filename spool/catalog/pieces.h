#pragma once

#include <functional>
#include <span>

#include "spool/base/files.h"
#include "spool/catalog/catalog_view.h"

// The files of the catalogue's folder. A job numbers its files from 1 with no gap, and none is
// removed before the job ends: so all that it staged can be found, whenever it died, without
// listing the folder. Imports count as job 0.
namespace booth {

std::string piece_name(int64_t job, uint64_t serial);

/// The serial of the job's next file. It has those below `known`.
uint64_t next_serial(const Path& folder, int64_t job, uint64_t known = 1);

using ByteSink = std::function<Status(std::string_view)>;
/// Gives some content to a sink, in parts.
using ContentWriter = std::function<Status(const ByteSink&)>;

/// Gives the sink all of a file or a pipe.
Status pour(const Path& from, const ByteSink& sink);

/// These refer to their arguments.
ContentWriter bytes_writer(std::string_view bytes);
ContentWriter file_writer(const Path& file);
ContentWriter pieces_writer(const Path& folder, std::span<const Piece> pieces);

/// Makes a file, and moves `serial` past it. After a failure the file is left empty. It is not
/// synced yet: see piece_sync.h.
Result<Piece> write_piece(const Path& folder, int64_t job, uint64_t& serial,
                          const ContentWriter& write);

/// Refuses a file whose size is not what the catalogue says.
Status check_piece(const Path& folder, const Piece& piece);

}  // namespace booth
