#include "runtime/data/program_file.h"

#include "runtime/data/input_file.h"
#include "runtime/data/table.h"

namespace booth {

Result<Buffer> load_file(const std::string& path, std::string name) {
  const InputFile file = BOOTH_TRY(InputFile::open(path));
  Buffer buffer = BOOTH_TRY(Buffer::allocate(ScalarType::u8, {file.size()}));
  BOOTH_TRY(file.read(0, buffer.bytes()));
  buffer.file_name = std::move(name);
  return buffer;
}

std::string_view bytes_of_file(const Buffer& file) {
  return {reinterpret_cast<const char*>(file.bytes().data()), file.count()};
}

Error not_an_array(const Buffer& file, const std::string& name) {
  const std::string_view text = bytes_of_file(file);
  if (is_table(file.file_name) && find_column(text, name, "")) {
    const Result<TableColumn> column = parse_column(text, name, "");
    if (!column) return column.error();
  }
  return error(
      "{} is a file, not an array: have the program write .npy, or `save` the file and read it by "
      "`path`, which takes `column` and `type`",
      name);
}

Status check_saved_name(const Buffer& file, const std::string& path) {
  const std::optional<DataFormat> own = data_format(file.file_name), wanted = data_format(path);
  if (!wanted || own == wanted || (!own && wanted != DataFormat::npy)) return {};
  return error("it is a file, not an array, so it cannot be converted to {}",
               Path(path).extension().string());
}

Error with_name(Error failure, std::string_view path, std::string_view name) {
  std::string& text = failure.message;
  for (size_t at = 0; (at = text.find(path, at)) != std::string::npos; at += name.size()) {
    text.replace(at, path.size(), name);
  }
  return failure;
}

}  // namespace booth
