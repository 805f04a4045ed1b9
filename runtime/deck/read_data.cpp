#include "runtime/deck/read_data.h"

#include <algorithm>
#include <cmath>

#include "runtime/data/expression.h"
#include "runtime/data/input_file.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

using Generated = GeneratedData::Kind;

constexpr Keys argument_keys = {
    "a buffer", "shape type init seed values expr path column from save", "dsn disp fields alias"};
constexpr Keys reference_keys = {
    "`expect`", "shape type init seed values expr path column from save", "dsn disp"};
constexpr Keys type_words = {"`type`", "f16 bf16 f32 f64 i8 i16 i32 i64 u8 u16 u32 u64"};
constexpr Keys init_words = {"`init`", "zeros ones iota random normal"};
constexpr size_t most_axes = 32;

GeneratedData read_uniform(Value map, MemberReader& reader) {
  const Value bounds = Fields(map, {"`init`", "uniform"}, reader.reporter).required("uniform");
  const std::vector<Value> items = items_of(bounds);
  if (items.size() != 2) {
    if (bounds) reader.report(bounds, Mistake::wrong_form, "`uniform` takes [LOW, HIGH]");
    return {};
  }
  const auto low = reader.number(items[0], "a bound"), high = reader.number(items[1], "a bound");
  if (low && high && (!std::isfinite(*low) || !std::isfinite(*high) || *low > *high)) {
    reader.report(bounds, Mistake::bad_value, "`uniform` needs finite bounds, the lower one first");
  }
  return {Generated::uniform, low.value_or(0), high.value_or(0)};
}

GeneratedData read_init(Value value, MemberReader& reader) {
  if (value.is(Node::Kind::map)) return read_uniform(value, reader);
  const std::optional<std::string> text = reader.text(value, "`init`");
  if (!text) return {};
  if (lower_case(*text) == "uniform") {
    reader.report(value, Mistake::wrong_form, "`uniform` needs its bounds",
                  "write init: {uniform: [LOW, HIGH]}");
    return {};
  }
  if (!is_symbol_name(*text) || named_constant(*text) || value.scope->find(*text) != nullptr) {
    if (!has_word(init_words.known, lower_case(*text))) {
      return {.low = reader.number(value, "`init`").value_or(0)};
    }
  }
  const std::string word = reader.keyword(value, init_words).value_or("");
  if (word == "iota") return {Generated::iota};
  if (word == "random") return {Generated::random};
  if (word == "normal") return {Generated::normal};
  return {.low = word == "ones" ? 1.0L : 0.0L};
}

std::optional<std::string> read_data_path(Value value, std::string_view what,
                                          MemberReader& reader) {
  std::optional<std::string> path = reader.path(value, what);
  if (!path || data_format(*path)) return path;
  if (lower_case(*path).ends_with(".npz")) {
    reader.report(value, Mistake::unsupported, ".npz files are not supported in this release");
  } else {
    reader.report(value, Mistake::bad_value,
                  fmt::format("{} must end in .npy, .csv, .tsv or .bin", what));
  }
  return std::nullopt;
}

FileData read_file_data(const Fields& fields, DataRole role, MemberReader& reader) {
  const Value path = fields["path"], column = fields["column"];
  FileData file{read_data_path(path, "`path`", reader).value_or(""),
                reader.text(column, "`column`").value_or("")};
  if (file.path.empty()) return file;
  reader.files.note(FileUses::Kind::input, file.path, *path.node);
  if (role == DataRole::reference)
    reader.files.note(FileUses::Kind::reference, file.path, *path.node);
  const bool opens = reader.files.problem_with(file.path, NamedFiles::Use::file).message.empty();
  if (!opens) reader.require_usable(path, file.path, NamedFiles::Use::file);
  if (column && !is_table(file.path)) {
    reader.report(column, Mistake::conflict, "`column` is for a .csv or .tsv file");
  } else if (opens && is_table(file.path) && (!column || !file.column.empty())) {
    reader.require_usable(column ? column : path, file.path, NamedFiles::Use::table, file.column);
  }
  return file;
}

void read_source(const Fields& fields, DataRole role, FormulaNames names, MemberReader& reader,
                 DataDescription& data) {
  const std::string_view key = fields.one_of("init values expr path from");
  const Value value = fields[key];
  bool has_length = true;
  if (key == "init") {
    data.source = read_init(value, reader);
    has_length = false;
  } else if (key == "values") {
    data.source = read_listed(value, reader);
  } else if (key == "expr") {
    names.elements = true;
    const std::optional<Formula> formula = reader.formula(value, "`expr`", names);
    data.source = ComputedData{formula.value_or(Formula())};
    has_length = !formula ||
                 (formula->expression && std::ranges::count(formula->expression->terms,
                                                            Term::Kind::current, &Term::kind) > 0);
  } else if (key == "path") {
    data.source = read_file_data(fields, role, reader);
  } else if (key == "from") {
    data.source = reader.buffer(value, "`from`").value_or(BufferName());
  }
  if (fields.has_refusals()) return;
  if (role == DataRole::argument && (key.empty() || !has_length)) fields.required("shape");
  if (role == DataRole::reference && key.empty()) {
    reader.report(fields.map(), Mistake::missing_key, "`expect` needs values to compare with",
                  "give one of init, values, expr, path or from");
  }
}

void read_seed(Value seed, MemberReader& reader, DataDescription& data) {
  auto* const generated = std::get_if<GeneratedData>(&data.source);
  if (generated == nullptr) {
    reader.report(seed, Mistake::conflict, "`seed` goes with `init`");
  } else if (const auto number = reader.whole_number(seed, "`seed`", 0, UINT64_MAX)) {
    generated->seed = static_cast<uint64_t>(*number);
  }
}

void add_listed(Value list, int depth, MemberReader& reader, ListedData& data) {
  std::optional<size_t> first_length;
  for (const Value item : items_of(list)) {
    const size_t start = data.values.size();
    if (item.is(Node::Kind::list) && depth < static_cast<int>(most_axes)) {
      add_listed(item, depth + 1, reader, data);
    } else {
      data.values.push_back(reader.number(item, "an element").value_or(0));
    }
    const size_t length = data.values.size() - start;
    if (first_length.value_or(length) != length) {
      reader.report(
          item, Mistake::bad_value,
          fmt::format("this row has {} values, but the first has {}", length, *first_length));
    }
    if (!first_length) first_length = length;
  }
}

}  // namespace

ListedData read_listed(Value list, MemberReader& reader) {
  ListedData data;
  add_listed(list, 0, reader, data);
  return data;
}

std::vector<Formula> read_extents(Value value, std::string_view what, uint64_t least, size_t most,
                                  const FormulaNames& names, MemberReader& reader) {
  const std::vector<Value> items = items_of(value);
  if (value && (items.empty() || items.size() > most)) {
    reader.report(value, Mistake::wrong_form,
                  most == 1 ? fmt::format("{} takes one number", what)
                            : fmt::format("{} takes a number, or a list of up to {}", what, most));
  }
  std::vector<Formula> extents;
  for (const Value item : items) {
    const Formula& extent =
        extents.emplace_back(reader.formula(item, what, names).value_or(Formula{1}));
    if (!extent.expression && (!is_whole(extent.constant) || extent.constant < least)) {
      reader.report(
          item, Mistake::bad_value,
          fmt::format("{} must be a whole number, {} or more, not {}", what, least, extent.text()),
          extent.constant > least && std::isfinite(extent.constant)
              ? "round it with ceil() or floor()"
              : "");
    }
  }
  return extents;
}

DataDescription read_data(Value map, DataRole role, const FormulaNames& names,
                          MemberReader& reader) {
  const Fields fields(map, role == DataRole::argument ? argument_keys : reference_keys,
                      reader.reporter);
  DataDescription data;
  read_source(fields, role, names, reader, data);
  data.shape = read_extents(fields["shape"], "`shape`", 0, most_axes, names, reader);
  if (const auto type = reader.keyword(fields["type"], type_words)) {
    data.type = static_cast<ScalarType>(std::ranges::find(scalar_type_names, *type) -
                                        scalar_type_names.begin());
  }
  if (fields["seed"]) read_seed(fields["seed"], reader, data);
  if (fields["column"] && !fields["path"]) {
    reader.report(fields["column"], Mistake::conflict, "`column` goes with `path`");
  }
  if (fields["save"] && role == DataRole::reference) {
    reader.report(fields["save"], Mistake::conflict, "`expect` cannot be saved",
                  "`save` goes on an argument of a run step");
  } else if (const auto path = read_data_path(fields["save"], "`save`", reader)) {
    data.save = *path;
    reader.files.note(FileUses::Kind::saved, *path, *fields["save"].node);
  }
  return data;
}

}  // namespace booth
