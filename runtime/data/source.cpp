#include "runtime/data/source.h"

#include "runtime/data/expression.h"
#include "runtime/data/input_file.h"
#include "runtime/data/npy.h"
#include "runtime/data/npz.h"
#include "runtime/data/poison.h"
#include "runtime/data/program_file.h"
#include "runtime/data/table.h"

namespace booth {
namespace {

Result<Buffer> read_raw(const std::string& path, ScalarType type) {
  const InputFile file = BOOTH_TRY(InputFile::open(path));
  if (file.size() % bytes_of(type) != 0) {
    return error("the {} bytes of {} are no whole number of {}", file.size(), path, name_of(type));
  }
  Buffer buffer = BOOTH_TRY(Buffer::allocate(type, {file.size() / bytes_of(type)}));
  BOOTH_TRY(file.read(0, buffer.bytes()));
  return buffer;
}

// Visits a description's source.
struct Opener {
  std::optional<ScalarType> type;
  const std::string& name;
  const DataContext& context;
  const DataDescription& description;
  Source source;
  std::optional<Shape> own_shape;
  std::string shaped_by;

  Status operator()(const OutputData&) { return {}; }

  Status operator()(const GeneratedData& data) {
    source.stream = BOOTH_TRY(generated_stream(data, BOOTH_TRY(known_type()), context.seed, name));
    return {};
  }

  Status operator()(const ListedData& data) {
    take_shape({data.values.size()}, "`values`");
    source.stream = stream_of(data.values);
    return {};
  }

  Status operator()(const ComputedData& data) {
    if (!data.formula.expression) return (*this)(GeneratedData{.low = data.formula.constant});
    const Expression& expression = *data.formula.expression;
    for (const Term& term : expression.terms) {
      if (term.kind != Term::Kind::current) continue;
      const Buffer* const operand = BOOTH_TRY(find_earlier(term.buffer, context));
      take_shape(operand->shape(), term.buffer.text());
      if (!source.origin) source.origin = operand->origin;
    }
    source.stream =
        BOOTH_TRY(computed_stream(expression, !is_float(BOOTH_TRY(known_type())), context));
    return {};
  }

  Status operator()(const FileData& data) {
    const std::string& called = file_called(description);
    const Status taken = is_table(data.path) ? take_column(data, called) : take_array(data, called);
    if (!taken) return with_name(taken.error(), data.path, called);
    return {};
  }

  Status operator()(const BufferName& earlier) {
    return take_buffer(*BOOTH_TRY(find_earlier(earlier, context)), earlier.text());
  }

  Result<Buffer> read_array(const FileData& data) const {
    const std::optional<DataFormat> format = data_format(data.path);
    if (format == DataFormat::bin) return read_raw(data.path, BOOTH_TRY(known_type()));
    return format == DataFormat::npz ? read_npz(data.path, data.column) : read_npy(data.path);
  }

  Status take_array(const FileData& data, const std::string& called) {
    source.loaded = std::make_shared<Buffer>(BOOTH_TRY(read_array(data)));
    return take_buffer(*source.loaded, called);
  }

  Status take_column(const FileData& data, const std::string& called) {
    TableColumn column = BOOTH_TRY(read_column(data.path, data.column));
    take_shape({column.values.size()}, called);
    source.origin = column.origin;
    if (called != data.path) {
      source.origin = std::make_shared<TableOrigin>(
          TableOrigin{called, column.origin->column, column.origin->lines});
    }
    source.claim = BOOTH_TRY(MemoryClaim::make(column.values.size() * sizeof(Number)));
    source.stream = stream_of(std::move(column.values));
    return {};
  }

  Status take_buffer(const Buffer& buffer, const std::string& called) {
    take_shape(buffer.shape(), called);
    source.type = buffer.type();
    source.origin = buffer.origin;
    source.stored = &buffer;
    source.stream = stream_of(buffer);
    return {};
  }

  // The first shape stands, and the others must have its length.
  void take_shape(const Shape& shape, const std::string& called) {
    if (!own_shape) {
      own_shape = shape;
      shaped_by = called;
    }
    const uint64_t first = *element_count(*own_shape), count = *element_count(shape);
    if (count != first && source.length_conflict.empty()) {
      source.length_conflict =
          fmt::format("{} has {} elements, but {} has {}", shaped_by, first, called, count);
    }
  }

  Status operator()(const CataloguedData& data) {
    BOOTH_ASSERT(data.load);
    source.loaded = std::make_shared<Buffer>(BOOTH_TRY(data.load()));
    return take_buffer(*source.loaded, data.label);
  }

  Result<ScalarType> known_type() const {
    if (!type) return error("the parameter does not say what it points at, so give a `type`");
    return *type;
  }
};

}  // namespace

const std::string& file_called(const DataDescription& description) {
  const bool is_copy = description.dataset && description.dataset->status == DatasetStatus::shr;
  return is_copy ? description.dataset->name : std::get<FileData>(description.source).path;
}

Result<Source> open_source(const DataDescription& description, std::optional<ScalarType> type,
                           const std::string& name, const std::optional<Shape>& usual_shape,
                           const DataContext& context) {
  Opener opener{type, name, context, description};
  if (!description.shape.empty()) {
    const Shape shape = BOOTH_TRY(evaluate_shape(description.shape, context));
    BOOTH_TRY(element_count(shape));
    opener.take_shape(shape, "the shape");
  }
  BOOTH_TRY(std::visit(opener, description.source));
  if (!opener.source.type) BOOTH_TRY(opener.known_type());
  if (!opener.own_shape && !usual_shape) return error("it needs a `shape`");
  opener.source.shape = opener.own_shape ? *opener.own_shape : *usual_shape;
  return std::move(opener.source);
}

Result<Buffer> store_source(Source& source, ScalarType type) {
  if (!source.length_conflict.empty()) return Error{source.length_conflict};
  if (source.stored != nullptr && source.type == type) {
    Buffer buffer = source.loaded ? std::move(*source.loaded) : BOOTH_TRY(source.stored->copy());
    buffer.reshape(source.shape);
    return buffer;
  }
  Buffer buffer = BOOTH_TRY(Buffer::allocate(type, source.shape));
  buffer.origin = source.origin;
  if (source.stream) {
    BOOTH_TRY(fill_buffer(buffer, source.stream));
  } else {
    fill_with_poison(buffer);
  }
  return buffer;
}

}  // namespace booth
