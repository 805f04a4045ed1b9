#pragma once

#include "runtime/data/value_stream.h"

namespace booth {

/// A description made ready to read. It refers to the description and the context.
struct Source {
  ValueStream stream;  ///< Empty for an output.
  Shape shape;
  std::optional<ScalarType> type;  ///< If the values have one of their own.
  std::shared_ptr<const TableOrigin> origin;
  const Buffer* stored = nullptr;  ///< The values, if they are a buffer already.
  std::shared_ptr<Buffer> loaded;  ///< Owns `stored`, if that came from a file.
  MemoryClaim claim;               ///< For a table's values, which the stream holds.
  /// Set if the shape and the values, or two operands, differ in length. Nothing may be read then.
  std::string length_conflict;
};

/// `type` is what the values will be stored as or compared with. `usual_shape` serves where neither
/// the description nor the data has a shape.
Result<Source> open_source(const DataDescription& description, std::optional<ScalarType> type,
                           const std::string& name, const std::optional<Shape>& usual_shape,
                           const DataContext& context);

Result<Buffer> store_source(Source& source, ScalarType type);

/// What messages call a source that is FileData: its path, or the data set that it is a copy of.
const std::string& file_called(const DataDescription& description);

}  // namespace booth
