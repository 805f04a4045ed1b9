#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/module/signature.h"
#include "runtime/data/formula.h"
#include "spool/catalog/datasets.h"

// Errors from this folder are whole sentences that begin with their message number.
namespace booth {

/// Only a shape: poison.
struct OutputData {};

struct GeneratedData {
  enum class Kind : uint8_t { constant, iota, random, normal, uniform };
  Kind kind = Kind::constant;
  Number low = 0;  ///< The constant, too.
  Number high = 0;
  std::optional<uint64_t> seed;  ///< Replaces both the job's seed and the argument's name.
};

struct ListedData {
  std::vector<Number> values;
};

struct ComputedData {
  Formula formula;
};

struct FileData {
  std::string path;    ///< Absolute.
  std::string column;  ///< Of a table, or an .npz's array; may be empty if it has only one.
};

/// The description's `dataset` is read. A step looks it up before any buffer is made, which gives
/// an array its `label` and `load`, and makes a stored file a FileData.
struct CataloguedData {
  std::string column;
  std::string label;
  std::function<Result<Buffer>()> load;
};

/// A pointer argument, a `dd` entry or an `expect`.
struct DataDescription {
  std::variant<OutputData, GeneratedData, ListedData, ComputedData, FileData, BufferName,
               CataloguedData>
      source;
  std::vector<Formula> shape;  ///< Empty if the source decides.
  std::optional<ScalarType> type;
  std::string save;  ///< Absolute, or empty.
  /// With `shr` it is the source. With `old` it is the source unless there is another or a shape
  /// alone, and the result replaces it. With `mod` and `new` it only takes the result.
  std::optional<DatasetReference> dataset;
};

/// The buffer that the argument `name` holds on entry to its step. `type` is what the parameter
/// points at; where it has none, the description or its source must give one.
Result<Buffer> make_buffer(const DataDescription& description, std::optional<ScalarType> type,
                           const std::string& name, const DataContext& context);

/// The `parameter.bytes` bytes of a scalar, boolean or one-type struct, from one value for each of
/// its components (three will do for a padded vector of four).
Result<std::vector<std::byte>> scalar_bytes(const std::vector<Formula>& values,
                                            const Parameter& parameter, const DataContext& context);

/// Writes `.npy`, `.csv`, `.tsv` or `.bin`, whole or not at all. `name` heads a table's column.
Status save_buffer(const Buffer& buffer, const std::string& name, const std::string& path);

}  // namespace booth
