#include "runtime/data/description.h"

#include "runtime/data/input_file.h"
#include "runtime/data/npy.h"
#include "runtime/data/npz.h"
#include "runtime/data/poison.h"
#include "runtime/data/prefixed.h"
#include "runtime/data/program_file.h"
#include "runtime/data/source.h"
#include "spool/base/file_draft.h"

namespace booth {
namespace {

Result<Buffer> described_buffer(const DataDescription& description, std::optional<ScalarType> type,
                                const std::string& name, const DataContext& context) {
  // Kernels take `char*` for memory of any type, as they do `void*`.
  if (type && bytes_of(*type) == 1 && description.type && bytes_of(*description.type) > 1) {
    type.reset();
  }
  // For raw bytes, `type` says what the file holds.
  const auto* const file = std::get_if<FileData>(&description.source);
  const bool raw = file != nullptr && data_format(file->path) == DataFormat::bin;
  if (type && description.type && type != description.type && !raw) {
    return error("its `type` is {}, but the parameter points at {}", name_of(*description.type),
                 name_of(*type));
  }
  const std::optional<ScalarType> given = description.type ? description.type : type;
  Source source = BOOTH_TRY(open_source(description, given, name, std::nullopt, context));
  return store_source(source, type ? *type : (given ? *given : *source.type));
}

Status store_scalar(Number value, const Parameter& parameter, std::byte* element) {
  if (parameter.kind != ParameterKind::boolean) {
    return store_number(value, *parameter.type, element);
  }
  if (value != 0 && value != 1) return error("{} is neither true nor false", number_text(value));
  return store_number(value, ScalarType::u8, element);
}

// An element never written has no value, and must not become a reference.
Status write_table(const Buffer& buffer, const std::string& name, int draft,
                   std::string_view what) {
  constexpr size_t bytes_at_once = 1 << 18;
  std::string text = name + "\n";
  for (uint64_t index = 0; index < buffer.count(); ++index) {
    // All of a double's digits, because a table is read without knowing its type.
    text += is_unwritten(buffer, index) ? "unwritten" : number_text(buffer.at(index));
    text += '\n';
    if (text.size() < bytes_at_once) continue;
    BOOTH_TRY(write_all(draft, text, what));
    text.clear();
  }
  return write_all(draft, text, what);
}

Status write_buffer(const Buffer& buffer, const std::string& name, const std::string& path) {
  if (is_file(buffer)) {
    BOOTH_TRY(check_saved_name(buffer, path));
    return replace_file(path, bytes_of_file(buffer));
  }
  if (is_table(path)) {
    return replace_file_by(path, std::bind_front(write_table, std::cref(buffer), name));
  }
  if (data_format(path) == DataFormat::bin) {
    return replace_file(
        path, {reinterpret_cast<const char*>(buffer.bytes().data()), buffer.bytes().size()});
  }
  return data_format(path) == DataFormat::npz ? write_npz(buffer, name, path)
                                              : write_npy(buffer, path);
}

}  // namespace

Result<Buffer> make_buffer(const DataDescription& description, std::optional<ScalarType> type,
                           const std::string& name, const DataContext& context) {
  BOOTH_TRY(evaluate_shape(description.shape, context));
  Result<Buffer> buffer = described_buffer(description, type, name, context);
  if (!buffer) return prefixed(buffer.error(), "BTH0410E cannot make the buffer {}", name);
  return buffer;
}

Result<std::vector<std::byte>> scalar_bytes(const std::vector<Formula>& values,
                                            const Parameter& parameter,
                                            const DataContext& context) {
  const bool boolean = parameter.kind == ParameterKind::boolean;
  if (!parameter.type && !boolean) {
    return error("BTH0411E {} {} mixes types, and needs `fields`", parameter.spelling,
                 parameter.name);
  }
  const bool padded =
      parameter.components == 4 && values.size() == 3 &&
      (parameter.spelling.ends_with('3') || parameter.spelling.ends_with("3 const"));
  if (values.size() != parameter.components && !padded) {
    return error("BTH0412E {} {} takes {} value{}, not {}", parameter.spelling, parameter.name,
                 parameter.components, parameter.components == 1 ? "" : "s", values.size());
  }
  const size_t width = boolean ? 1 : bytes_of(*parameter.type);
  std::vector<std::byte> bytes(std::max<size_t>(parameter.bytes, values.size() * width));
  for (size_t at = 0; at < values.size(); ++at) {
    const Status stored =
        store_scalar(BOOTH_TRY(evaluate(values[at], context)), parameter, &bytes[at * width]);
    if (!stored) return error("BTH0413E argument {}: {}", parameter.name, stored.error().message);
  }
  bytes.resize(parameter.bytes);
  return bytes;
}

Status save_buffer(const Buffer& buffer, const std::string& name, const std::string& path) {
  const Status saved = write_buffer(buffer, name, path);
  if (!saved) return prefixed(saved.error(), "BTH0420E cannot save {}", name);
  return {};
}

}  // namespace booth
