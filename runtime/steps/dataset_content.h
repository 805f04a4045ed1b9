#pragma once

#include "runtime/data/buffer.h"
#include "spool/catalog/pieces.h"

// Between data sets and buffers or ordinary files. `folder` is the catalogue's. The errors have no
// message number.
namespace booth {

/// What is to be stored, and how to write it. It refers to what it was made from.
struct Content {
  Dataset dataset;
  ContentWriter writer;
};

/// Refuses a buffer with elements that were never written.
Result<Content> content_of(const Buffer& buffer);
/// The bytes as they are.
Content content_of(const Path& file);

uint64_t count_unwritten(const Buffer& buffer);

Result<Buffer> load_array(const Dataset& dataset, const Path& folder);

/// Writes the data set's bytes to `file`, whole or not at all; with `as_npy`, those of an array in
/// NumPy's form.
Status copy_out(const Dataset& dataset, const Path& folder, const Path& file, bool as_npy,
                Durability durability);

}  // namespace booth
