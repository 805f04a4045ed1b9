#pragma once

#include "runtime/data/description.h"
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
/// The error names the first element that was never written.
Status check_written(const Buffer& buffer);

Result<Buffer> load_array(const Dataset& dataset, const Path& folder);
/// The first `count` elements, or all of a shorter array, along one axis.
Result<Buffer> load_beginning(const Dataset& dataset, const Path& folder, uint64_t count);

/// The bytes as they are stored; with `as_npy`, an array in NumPy's form.
Status emit_dataset(const Dataset& dataset, const Path& folder, bool as_npy, const ByteSink& sink);

/// Makes a file that need not last: an array as `.npy`, and anything else as it is.
Status write_copy(const Dataset& dataset, const Path& folder, const Path& file);

using Copier = std::function<Result<Path>(const std::string& extension)>;

/// `description`, whose source is CataloguedData, made ready to read the data set that messages
/// call `label`. For a stored table or other data file, `copy` must make one, with the
/// extension that it is given.
Result<DataDescription> describe_dataset(DataDescription description, const Dataset& dataset,
                                         const Path& folder, const std::string& label,
                                         const Copier& copy);

}  // namespace booth
