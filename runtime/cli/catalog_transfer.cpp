#include "runtime/cli/catalog_transfer.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "compiler/module/saved_module.h"
#include "runtime/data/input_file.h"
#include "runtime/data/prefixed.h"
#include "runtime/data/source.h"
#include "runtime/data/table.h"
#include "runtime/steps/dataset_content.h"
#include "spool/base/spelling.h"
#include "spool/report/report_file.h"
#include "spool/store/purge.h"
#include "spool/store/reading.h"

namespace booth {
namespace {

/// What goes wrong with the user's own file is a refusal, unless the machine is at fault.
template <class T>
Result<T> users(Result<T> result) {
  if (result) return result;
  const int number = result.error().number;
  if (is_lack_of_room(result.error()) || number == EIO || number == ENOMEM) return result;
  return refusal("{}", result.error().message);
}

Result<std::optional<ScalarType>> type_option(const std::string& text) {
  if (text.empty()) return std::optional<ScalarType>();
  const auto* const found = std::ranges::find(scalar_type_names, lower_case(text));
  if (found != scalar_type_names.end()) {
    return std::optional(static_cast<ScalarType>(found - scalar_type_names.begin()));
  }
  return refusal("`{}` is not a type: those are f16, bf16, f32, f64, i8 to i64 and u8 to u64",
                 text);
}

/// Only a whole number past 2^53 has digits that a double does not keep.
Status check_fits_double(const Source& source) {
  ValueBlock block;
  for (const uint64_t count = *element_count(source.shape); block.first < count;
       block.first += block.count) {
    block.count = std::min<uint64_t>(ValueBlock::capacity, count - block.first);
    BOOTH_TRY(source.stream(block));
    if (block.has_exact) return error("f64 would round its whole numbers, so give a --type");
  }
  return {};
}

/// Values with no type of their own are f64, unless `type` is given.
Result<Buffer> read_values(const DataDescription& description, std::optional<ScalarType> type) {
  const auto* const file = std::get_if<FileData>(&description.source);
  if (!type && file != nullptr && data_format(file->path) == DataFormat::bin) {
    return error("a .bin file does not say what it holds, so give a --type");
  }
  const DataContext context;
  const std::string name;
  Source source = BOOTH_TRY(
      open_source(description, type.value_or(ScalarType::f64), name, std::nullopt, context));
  if (!type && !source.type) BOOTH_TRY(check_fits_double(source));
  return store_source(source, type.value_or(source.type.value_or(ScalarType::f64)));
}

bool converts(const CatalogArguments& options) {
  return !options.column.empty() || !options.type.empty();
}

/// A file that is not plainly one array is kept whole, so that a deck can choose its column.
bool is_one_array(const Path& file) {
  return data_format(file.string()) == DataFormat::npy ||
         (is_table(file.string()) && check_column(file, ""));
}

Result<Content> content_as_it_is(const Path& file) {
  Content content = content_of(file);
  // A pipe can be read only once.
  if (std::error_code missing; std::filesystem::is_other(file, missing)) return content;
  if (is_saved_module(BOOTH_TRY(BOOTH_TRY(InputFile::open(file)).beginning(100)))) {
    BOOTH_TRY(decode_module(BOOTH_TRY(read_file(file)), file.string()));
    content.dataset = {.type = std::string(module_type)};
  }
  return content;
}

Status export_converted(const Dataset& dataset, const Path& folder, const std::string& label,
                        const Path& file, const CatalogArguments& options) {
  const std::optional<ScalarType> type = BOOTH_TRY(type_option(options.type));
  // A stored table is read from a copy that has its extension.
  std::error_code failure;
  std::string scratch = std::filesystem::temp_directory_path(failure) / "booth-XXXXXX";
  bool made = false;
  const auto copy = [&](const std::string& extension) -> Result<Path> {
    made = mkdtemp(scratch.data()) != nullptr;
    if (!made) return os_error("create " + scratch);
    const Path path = Path(scratch) / (label + extension);
    BOOTH_TRY(write_copy(dataset, folder, path));
    return path;
  };
  const auto read = [&]() -> Result<Buffer> {
    return read_values(
        BOOTH_TRY(describe_dataset({CataloguedData{options.column}}, dataset, folder, label, copy)),
        type);
  };
  const Result<Buffer> buffer = read();
  if (made) std::filesystem::remove_all(scratch, failure);
  if (!buffer) {
    Error cause = buffer.error();
    const size_t place = cause.message.find(scratch + "/");
    if (place != std::string::npos) cause.message.erase(place, scratch.size() + 1);
    return prefixed(cause, "cannot convert {}", label);
  }
  return save_buffer(*buffer, options.column.empty() ? "value" : options.column, file);
}

Status export_bytes(const Dataset& dataset, const Path& folder, const Path& file, bool as_npy) {
  // Opening it again would give it a second position, where it is a file.
  if (file == "/dev/stdout") {
    return emit_dataset(dataset, folder, as_npy, [](std::string_view bytes) {
      return write_all(STDOUT_FILENO, bytes, "the standard output");
    });
  }
  ReportFile out(file);
  BOOTH_TRY(emit_dataset(dataset, folder, as_npy, [&](std::string_view bytes) {
    out.write(bytes);
    return out.status();
  }));
  return out.finish();
}

Status export_dataset(const Dataset& dataset, const Path& folder, const std::string& label,
                      const Path& file, const CatalogArguments& options) {
  const std::optional<DataFormat> format = data_format(file.string());
  if (!format && (dataset.is_array() || converts(options))) {
    return error(
        "{} is to be written as an array, so the file must end in .npy, .npz, .csv, .tsv or .bin",
        label);
  }
  const std::optional<DataFormat> own = data_format(dataset.extension);
  const bool as_npy = dataset.is_array() && format == DataFormat::npy;
  const bool as_stored = dataset.is_array()
                             ? format == DataFormat::bin
                             : !format || format == own ||
                                   (!own && (format == DataFormat::bin || is_table(file.string())));
  if (!converts(options) && (as_npy || as_stored)) {
    return export_bytes(dataset, folder, file, as_npy);
  }
  return export_converted(dataset, folder, label, file, options);
}

}  // namespace

Result<Alteration> import_file(Store& store, const DatasetReference& reference, const Path& file,
                               const CatalogArguments& options) {
  if (converts(options) && (options.raw || !data_format(file.string()))) {
    return refusal(
        "--column and --type are for .npy, .npz, .csv, .tsv and .bin files, without --raw");
  }
  std::optional<Buffer> buffer;
  if (converts(options) || (!options.raw && is_one_array(file))) {
    buffer = BOOTH_TRY(
        users(read_values({FileData{file, options.column}}, BOOTH_TRY(type_option(options.type)))));
  }
  const Result<Content> content = buffer ? content_of(*buffer) : content_as_it_is(file);
  if (!content) return refusal("cannot import {}: {}", reference.text(), content.error().message);
  return import_dataset(store, reference, content->dataset, content->writer, options.replace);
}

Result<Dataset> export_file(Store& store, const DatasetReference& reference, const Path& file,
                            const CatalogArguments& options) {
  Database& database = store.database();
  Dataset dataset;
  BOOTH_TRY(read_at_once(database, [&]() -> Status {
    BOOTH_TRY(check_free(database, reference.name, false));
    dataset = BOOTH_TRY(find_dataset(database, reference));
    return {};
  }));
  const Path folder = store.home().catalog_folder();
  for (const Piece& piece : dataset.pieces) BOOTH_TRY(check_piece(folder, piece));
  BOOTH_TRY(users(export_dataset(dataset, folder, dataset_label(reference.name, dataset.number),
                                 file, options)));
  return dataset;
}

}  // namespace booth
