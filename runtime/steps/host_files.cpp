#include "runtime/steps/host_files.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "runtime/data/input_file.h"
#include "runtime/data/npy.h"
#include "runtime/data/prefixed.h"
#include "runtime/data/program_file.h"
#include "runtime/steps/dataset_content.h"
#include "runtime/steps/deliver.h"
#include "runtime/steps/loop_run.h"
#include "spool/base/file_draft.h"

namespace booth {
namespace {

bool is_output(const DataDescription& data) {
  return std::holds_alternative<OutputData>(data.source);
}

bool declares_array(const DataDescription& data) { return !data.shape.empty() || data.type; }

/// Whether the source is a whole file that is to stay as it is.
template <class Source>
bool is_plain(const DataDescription& data) {
  const auto* const source = std::get_if<Source>(&data.source);
  return source != nullptr && source->column.empty() && !declares_array(data);
}

/// There is no parameter to give a type, so values that have none of their own are doubles.
Result<Buffer> untyped_buffer(const DataDescription& data, const std::string& name,
                              const DataContext& context) {
  const auto* const file = std::get_if<FileData>(&data.source);
  const std::optional<DataFormat> format = file ? data_format(file->path) : std::nullopt;
  const bool has_type = data.type || format == DataFormat::npy || format == DataFormat::npz ||
                        std::holds_alternative<BufferName>(data.source) ||
                        std::holds_alternative<CataloguedData>(data.source);
  return make_buffer(data, has_type ? std::nullopt : std::optional(ScalarType::f64), name, context);
}

/// Programs are often handed a name that says nothing of what they write, so the content decides.
/// What holds no single array of a known type is taken as the file that it is.
Result<Buffer> buffer_in(const std::string& path, const std::string& name) {
  if (is_npy_file(path)) {
    Result<Buffer> array = read_npy(path);
    if (!array) return with_name(array.error(), path, "$DD_" + name);
    return array;
  }
  const std::optional<DataFormat> format = data_format(path);
  if (is_table(path) || format == DataFormat::npz) {
    Result<Buffer> array = untyped_buffer({FileData{path}}, name, {});
    if (array || array.error().number == ENOMEM) return array;
  }
  return load_file(path, name + (format == DataFormat::npy ? "" : Path(path).extension().string()));
}

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const uint64_t extent : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", extent);
  return "[" + text + "]";
}

/// A flat array will do for any shape of its length, and the other way round.
Status conform(Buffer& buffer, const std::optional<Shape>& shape, std::optional<ScalarType> type) {
  if (is_file(buffer) && (shape || type)) {
    return error(
        "it is not a .npy file, which its `{}` asks for; with no `shape` and no `type`, the "
        "program may write any file",
        shape ? "shape" : "type");
  }
  if (type == ScalarType::bf16 && buffer.type() == ScalarType::f32) {
    const DataContext itself{.earlier = [&](const BufferName&) { return &buffer; }};
    buffer = BOOTH_TRY(make_buffer({BufferName{}}, type, "", itself));
  }
  if (type && type != buffer.type()) {
    return error("its `type` is {}, but the program wrote {}", name_of(*type),
                 name_of(buffer.type()));
  }
  if (!shape || shape == buffer.shape()) return {};
  const bool is_flat = shape->size() == 1 || buffer.shape().size() <= 1;
  if (!is_flat || BOOTH_TRY(element_count(*shape)) != buffer.count()) {
    return error("its `shape` is {}, but the program wrote {}", shape_text(*shape),
                 shape_text(buffer.shape()));
  }
  if (shape->size() > 1) buffer.reshape(*shape);
  return {};
}

bool are_alike(const Buffer& one, const Buffer& other) {
  return one.type() == other.type() && one.shape() == other.shape() &&
         one.file_name == other.file_name &&
         std::memcmp(one.bytes().data(), other.bytes().data(), one.bytes().size()) == 0;
}

}  // namespace

Result<std::vector<Symbol>> HostFiles::prepare() {
  std::vector<Symbol> variables;
  for (const DataDefinition& definition : action_.files) {
    entries_.push_back(BOOTH_TRY(prepare(definition)));
    variables.push_back({"DD_" + definition.name, entries_.back().path});
  }
  for (Entry& entry : entries_) {
    const std::string& name = entry.definition->name;
    work_.buffers.erase({step_.name, name});
    if (is_kept(entry, true) && entry.before) {
      work_.buffers[{step_.name, name, true}] = entry.before;
    }
    if (!is_kept(entry, false) && !is_delivered(entry.definition->data)) entry.before = nullptr;
  }
  return variables;
}

Result<HostFiles::Entry> HostFiles::prepare(const DataDefinition& definition) {
  const auto& [name, data] = definition;
  Entry entry{&definition};
  if (!data.shape.empty()) entry.shape = BOOTH_TRY(evaluate_shape(data.shape, context()));
  entry.before = BOOTH_TRY(carried_into({step_.name, name}, work_));
  if (entry.before) {
    entry.is_carried = true;
    BOOTH_TRY(hand_over(entry));
    return entry;
  }
  if (is_output(data)) {
    BOOTH_TRY(open_description(data, step_, work_, report_));
    // Programs such as plotters choose their format by the name.
    const bool is_named_as_saved = !declares_array(data) && !data.save.empty();
    const std::string extension = is_named_as_saved ? Path(data.save).extension() : ".npy";
    entry.path = BOOTH_TRY(scratch_.path_of(name + extension));
    return entry;
  }
  if (is_plain<FileData>(data)) {
    BOOTH_TRY(open_description(data, step_, work_, report_));
    entry.path = std::get<FileData>(data.source).path;
    entry.is_users = true;
  } else if (is_plain<CataloguedData>(data)) {
    entry.path = BOOTH_TRY(dataset_file(*data.dataset, step_, work_, report_));
  } else {
    BOOTH_TRY(write_input(entry));
  }
  if (!entry.before && is_kept(entry, true)) {
    Result<Buffer> buffer = buffer_in(entry.path, name);
    if (!buffer) return prefixed(buffer.error(), "BTH0831E a later step uses {}.before", name);
    entry.before = std::make_shared<Buffer>(*std::move(buffer));
  }
  return entry;
}

Status HostFiles::write_input(Entry& entry) {
  const auto& [name, data] = *entry.definition;
  const auto* const from = std::get_if<BufferName>(&data.source);
  const auto earlier = from != nullptr ? work_.buffers.find(*from) : work_.buffers.end();
  const DataDescription opened = BOOTH_TRY(open_description(data, step_, work_, report_));
  if (earlier != work_.buffers.end() && is_file(*earlier->second) && !declares_array(data)) {
    entry.before = earlier->second;
  } else {
    entry.before = std::make_shared<Buffer>(BOOTH_TRY(untyped_buffer(opened, name, context())));
  }
  return hand_over(entry);
}

Status HostFiles::hand_over(Entry& entry) {
  const auto& [name, data] = *entry.definition;
  const Buffer& buffer = *entry.before;
  // To a program, poison is a number like any other.
  if (const Status complete = check_written(buffer); !complete) {
    const auto* const from = std::get_if<BufferName>(&data.source);
    return prefixed(complete.error(), "BTH0814E dd {}{} cannot go to the program", name,
                    from != nullptr && !entry.is_carried ? ", from " + from->text() + "," : "");
  }
  const std::string extension = is_file(buffer) ? Path(buffer.file_name).extension() : ".npy";
  entry.path = BOOTH_TRY(scratch_.path_of(name + extension));
  const Status written = is_file(buffer)
                             ? replace_file(entry.path, bytes_of_file(buffer), Durability::cache)
                             : write_npy(buffer, entry.path, Durability::cache);
  if (!written) return prefixed(written.error(), "BTH0813E cannot hand {} to the program", name);
  return {};
}

std::optional<uint64_t> HostFiles::length_of(const std::string& name) const {
  for (const Entry& entry : entries_) {
    if (entry.definition->name != name) continue;
    if (entry.before && !is_file(*entry.before)) return entry.before->count();
    if (entry.shape) {
      const Result<uint64_t> count = element_count(*entry.shape);
      return count ? std::optional(*count) : std::nullopt;
    }
    const Result<Buffer> buffer = buffer_in(entry.path, name);
    if (buffer && !is_file(*buffer)) return buffer->count();
  }
  return std::nullopt;
}

DataContext HostFiles::context() const {
  DataContext context = work_.data_context();
  context.length = [this](const std::string& name) { return length_of(name); };
  return context;
}

bool HostFiles::is_kept(const Entry& entry, bool before) const {
  return std::ranges::any_of(action_.kept, [&](const BufferName& kept) {
    return kept.argument == entry.definition->name && kept.before == before;
  });
}

Status HostFiles::collect() {
  for (Entry& entry : entries_) BOOTH_TRY(find_result(entry));
  for (Entry& entry : entries_) {
    const Status read = read_result(entry);
    if (!read) return prefixed(read.error(), "BTH0831E dd {}", entry.definition->name);
  }
  for (const Entry& entry : entries_) BOOTH_TRY(deliver(entry));
  return {};
}

Status HostFiles::find_result(Entry& entry) const {
  const auto& [name, data] = *entry.definition;
  const auto exists = [](const std::string& path) { return access(path.c_str(), F_OK) == 0; };
  if (exists(entry.path)) return {};
  if (entry.is_users) return error("BTH0830E there is no {}, the file of dd {}", entry.path, name);
  if (!is_output(data)) return {};  // It may tidy away an input that nobody needs.
  // NumPy's `save` and `savez` add their extension to any other.
  for (const char* added : {".npy", ".npz"}) {
    if (!exists(entry.path + added)) continue;
    entry.path += added;
    return {};
  }
  return error("BTH0830E the program did not write its output {0}, the file named by $DD_{0}",
               name);
}

Status HostFiles::read_result(Entry& entry) const {
  const auto& [name, data] = *entry.definition;
  const bool is_used = is_kept(entry, false) || is_delivered(data);
  if (!is_used && !(is_output(data) && declares_array(data))) return {};
  BOOTH_TRY(InputFile::open(entry.path));
  entry.is_array = is_npy_file(entry.path);
  const bool is_converted = data_format(data.save).has_value() &&
                            (entry.is_array || data_format(data.save) == DataFormat::npy ||
                             data_format(data.save) != data_format(entry.path));
  if (!is_kept(entry, false) && !declares_array(data) && !is_converted &&
      !(entry.is_array && data.dataset)) {
    return {};
  }
  Buffer buffer = BOOTH_TRY(buffer_in(entry.path, name));
  BOOTH_TRY(conform(buffer, entry.shape, data.type));
  if (is_file(buffer)) BOOTH_TRY(check_saved_name(buffer, data.save));
  // The old one knows which table it came from.
  entry.after = entry.before && are_alike(*entry.before, buffer)
                    ? entry.before
                    : std::make_shared<Buffer>(std::move(buffer));
  return {};
}

Status HostFiles::deliver(const Entry& entry) {
  const auto& [name, data] = *entry.definition;
  if (is_kept(entry, false)) work_.buffers[{step_.name, name}] = entry.after;
  if (!data.save.empty()) {
    const std::optional<DataFormat> format = data_format(data.save);
    if (entry.after && format && (entry.is_array || format != data_format(entry.path))) {
      BOOTH_TRY(deliver_buffer(*entry.after, name, data.save, {}, step_, work_, report_));
    } else {
      const Status saved = replace_file_by(data.save, [&](int descriptor, std::string_view what) {
        return pour(entry.path,
                    [&](std::string_view bytes) { return write_all(descriptor, bytes, what); });
      });
      if (!saved) return prefixed(saved.error(), "BTH0420E cannot save {}", name);
      report_.system_messages += fmt::format("BTH0514I {} saved as {}\n", name, data.save);
    }
  }
  if (!data.dataset || data.dataset->status == DatasetStatus::shr) return {};
  if (entry.is_array) {
    return deliver_buffer(*entry.after, name, "", data.dataset, step_, work_, report_);
  }
  Path file = entry.path;
  if (!entry.is_users && file.extension() == ".npy") {
    // It is no array, whatever we called it.
    file.replace_extension();
    if (rename(entry.path.c_str(), file.c_str()) != 0) return os_error("rename " + entry.path);
  }
  return stage_file(*data.dataset, file, step_, work_, report_);
}

}  // namespace booth
