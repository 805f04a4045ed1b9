#include "runtime/steps/dataset_content.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/data/description.h"
#include "runtime/data/element.h"
#include "runtime/data/input_file.h"
#include "runtime/data/npy.h"
#include "runtime/data/poison.h"
#include "runtime/data/program_file.h"
#include "spool/base/spelling.h"
#include "spool/base/text.h"

namespace booth {
namespace {

constexpr size_t longest_extension = 16;

Result<ScalarType> element_type(const Dataset& dataset) {
  const auto* const found = std::ranges::find(scalar_type_names, dataset.type);
  if (found == scalar_type_names.end()) return error("it holds a {}", dataset.description());
  return static_cast<ScalarType>(found - scalar_type_names.begin());
}

Dataset file_dataset(const Path& file) {
  std::string extension = lower_case(file.extension().string());
  if (extension.size() > longest_extension || !is_text(extension)) extension.clear();
  return {.type = std::string(file_type), .extension = extension};
}

}  // namespace

uint64_t count_unwritten(const Buffer& buffer) {
  if (!is_float(buffer.type())) return std::ranges::count(buffer.unwritten, true);
  return with_element_type(buffer.type(), [&]<class Element>(Element) {
    const std::byte* const bytes = buffer.bytes().data();
    uint64_t count = 0;
    for (uint64_t index = 0, end = buffer.count(); index < end; ++index) {
      count += is_poison(static_cast<double>(load_element<Element>(bytes, index)));
    }
    return count;
  });
}

Status check_written(const Buffer& buffer) {
  const uint64_t unwritten = count_unwritten(buffer);
  if (unwritten == 0) return {};
  uint64_t first = 0;
  while (!is_unwritten(buffer, first)) ++first;
  return error("it has {} never written, and the first is element {}",
               counted(unwritten, "element"), first);
}

Result<Content> content_of(const Buffer& buffer) {
  if (is_file(buffer)) {
    return Content{file_dataset(buffer.file_name), bytes_writer(bytes_of_file(buffer))};
  }
  BOOTH_TRY(check_written(buffer));
  const std::span<const std::byte> bytes = buffer.bytes();
  return Content{{.type = std::string(name_of(buffer.type())), .shape = buffer.shape()},
                 bytes_writer({reinterpret_cast<const char*>(bytes.data()), bytes.size()})};
}

Content content_of(const Path& file) { return {file_dataset(file), file_writer(file)}; }

Result<Buffer> load_array(const Dataset& dataset, const Path& folder) {
  const uint64_t count = BOOTH_TRY(element_count(dataset.shape));
  Buffer buffer = BOOTH_TRY(load_beginning(dataset, folder, count));
  if (buffer.count() != count) return error("the catalogue has a wrong size for it");
  buffer.reshape(dataset.shape);
  return buffer;
}

Result<Buffer> load_beginning(const Dataset& dataset, const Path& folder, uint64_t count) {
  const ScalarType type = BOOTH_TRY(element_type(dataset));
  Buffer buffer =
      BOOTH_TRY(Buffer::allocate(type, {std::min(count, dataset.bytes() / bytes_of(type))}));
  std::span<std::byte> rest = buffer.bytes();
  for (const Piece& piece : dataset.pieces) {
    if (rest.empty()) break;
    BOOTH_TRY(check_piece(folder, piece));
    const size_t bytes = std::min<uint64_t>(piece.bytes, rest.size());
    BOOTH_TRY(BOOTH_TRY(InputFile::open(folder / piece.file)).read(0, rest.first(bytes)));
    rest = rest.subspan(bytes);
  }
  return buffer;
}

Status emit_dataset(const Dataset& dataset, const Path& folder, bool as_npy, const ByteSink& sink) {
  if (as_npy) {
    const ScalarType type = BOOTH_TRY(element_type(dataset));
    if (type == ScalarType::bf16) return emit_npy(BOOTH_TRY(load_array(dataset, folder)), sink);
    BOOTH_TRY(sink(npy_header(type, dataset.shape)));
  }
  return pieces_writer(folder, dataset.pieces)(sink);
}

Status write_copy(const Dataset& dataset, const Path& folder, const Path& file) {
  const Descriptor copy(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!copy) return os_error("write " + file.string());
  return emit_dataset(dataset, folder, dataset.is_array(), [&](std::string_view bytes) {
    return write_all(copy.get(), bytes, file.native());
  });
}

Result<DataDescription> describe_dataset(DataDescription description, const Dataset& dataset,
                                         const Path& folder, const std::string& label,
                                         const Copier& copy) {
  auto& source = std::get<CataloguedData>(description.source);
  // A program's output has no extension of its own. If it is wanted as numbers, it is a table.
  const bool is_bare = dataset.type == file_type && dataset.extension.empty();
  const std::string extension = is_bare ? ".csv" : dataset.extension;
  if (dataset.is_array()) {
    if (!source.column.empty()) return error("it is {}, with no columns", dataset.description());
    source.label = label;
    source.load = [=] { return load_array(dataset, folder); };
  } else if (data_format(extension)) {
    description.source = FileData{BOOTH_TRY(copy(extension)), source.column};
    description.dataset = DatasetReference{.name = label, .status = DatasetStatus::shr};
  } else {
    return error("it is a {}, not an array or a table", dataset.description());
  }
  return description;
}

}  // namespace booth
