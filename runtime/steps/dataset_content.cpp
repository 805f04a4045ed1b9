#include "runtime/steps/dataset_content.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/data/description.h"
#include "runtime/data/element.h"
#include "runtime/data/input_file.h"
#include "runtime/data/npy.h"
#include "runtime/data/poison.h"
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

Result<Content> content_of(const Buffer& buffer) {
  if (const uint64_t unwritten = count_unwritten(buffer)) {
    uint64_t first = 0;
    while (!is_unwritten(buffer, first)) ++first;
    return error("it has {} never written, and the first is element {}",
                 counted(unwritten, "element"), first);
  }
  const std::span<const std::byte> bytes = buffer.bytes();
  return Content{{.type = std::string(name_of(buffer.type())), .shape = buffer.shape()},
                 bytes_writer({reinterpret_cast<const char*>(bytes.data()), bytes.size()})};
}

Content content_of(const Path& file) {
  std::string extension = lower_case(file.extension().string());
  if (extension.size() > longest_extension || !is_text(extension)) extension.clear();
  return {{.type = std::string(file_type), .extension = extension}, file_writer(file)};
}

Result<Buffer> load_array(const Dataset& dataset, const Path& folder) {
  Buffer buffer = BOOTH_TRY(Buffer::allocate(BOOTH_TRY(element_type(dataset)), dataset.shape));
  std::span<std::byte> rest = buffer.bytes();
  if (rest.size() != dataset.bytes()) return error("the catalogue has a wrong size for it");
  for (const Piece& piece : dataset.pieces) {
    BOOTH_TRY(check_piece(folder, piece));
    BOOTH_TRY(BOOTH_TRY(InputFile::open(folder / piece.file)).read(0, rest.first(piece.bytes)));
    rest = rest.subspan(piece.bytes);
  }
  return buffer;
}

Status copy_out(const Dataset& dataset, const Path& folder, const Path& file, bool as_npy,
                Durability durability) {
  std::string header;
  if (as_npy) {
    const ScalarType type = BOOTH_TRY(element_type(dataset));
    if (type == ScalarType::bf16) {  // NumPy lacks it, and save_buffer widens it.
      return save_buffer(BOOTH_TRY(load_array(dataset, folder)), "the data set", file);
    }
    header = npy_header(type, dataset.shape);
  }
  const std::string draft = fmt::format("{}.{}.part", file.string(), gettid());
  const auto write = [&]() -> Status {
    const Descriptor out(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!out) return os_error("write " + file.string());
    BOOTH_TRY(write_all(out.get(), header, file.string()));
    BOOTH_TRY(pieces_writer(folder, dataset.pieces)(out.get(), file.string()));
    if ((durability == Durability::synced && fdatasync(out.get()) != 0) ||
        rename(draft.c_str(), file.c_str()) != 0) {
      return os_error("write " + file.string());
    }
    return {};
  };
  Status status = write();
  if (!status) unlink(draft.c_str());
  return status;
}

}  // namespace booth
