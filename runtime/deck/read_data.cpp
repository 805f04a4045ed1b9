#include "runtime/deck/read_data.h"

#include <algorithm>
#include <cmath>

#include "runtime/data/expression.h"
#include "runtime/data/input_file.h"
#include "runtime/data/table.h"
#include "runtime/deck/read_datasets.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

using Generated = GeneratedData::Kind;

constexpr std::string_view data_keys =
    "shape init type values expr path column array key from seed save dsn disp limit";
constexpr Keys type_words = {"`type`", "f16 bf16 f32 f64 i8 i16 i32 i64 u8 u16 u32 u64"};
constexpr Keys init_words = {"`init`", "zeros ones iota random normal"};
constexpr size_t most_axes = 32;

GeneratedData read_uniform(DeckValue map, MemberReader& reader) {
  const DeckValue bounds = Fields(map, {"`init`", "uniform"}, reader.reporter).required("uniform");
  const std::vector<DeckValue> items = items_of(bounds);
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

GeneratedData read_init(DeckValue value, MemberReader& reader) {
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

// An archive's is as naturally called its array, or the key of that.
DeckValue column_of(const Fields& fields) { return fields[fields.one_of("column array key")]; }

// A program is handed the file of a `dd` as it is, unless a column is picked from it.
FileData read_file_data(const Fields& fields, DataRole role, MemberReader& reader) {
  using Use = NamedFiles::Use;
  const DeckValue path = fields["path"], column = column_of(fields);
  const bool as_it_is = role == DataRole::file && !column;
  FileData file{(as_it_is ? reader.path(path, "`path`") : read_data_path(path, "`path`", reader))
                    .value_or(""),
                reader.text(column, "`column`").value_or("")};
  if (file.path.empty()) return file;
  if (role == DataRole::reference) {
    reader.files.note(FileUses::Kind::reference, file.path, *path.node);
  }
  const bool opens = reader.require_usable(path, file.path, as_it_is ? Use::anything : Use::file);
  if (column && !has_columns(file.path)) {
    reader.report(column, Mistake::conflict, "`column` is for a .csv, .tsv or .npz file");
  } else if (opens && !as_it_is && is_table(file.path) && (!column || !file.column.empty())) {
    reader.require_usable(column ? column : path, file.path, Use::table, file.column);
  }
  return file;
}

// Returns whether the source has a length of its own.
bool read_source(const Fields& fields, std::string_view key, DataRole role,
                 const FormulaNames& names, MemberReader& reader, DataDescription& data) {
  const DeckValue value = fields[key];
  if (key == "init") {
    data.source = read_init(value, reader);
  } else if (key == "values") {
    data.source = read_listed(value, reader);
  } else if (key == "expr") {
    const std::optional<Formula> formula =
        reader.formula(value, "`expr`", {names.earlier_buffers, true, names.own_buffer});
    data.source = ComputedData{formula.value_or(Formula())};
    return !formula ||
           (formula->expression &&
            std::ranges::count(formula->expression->terms, Term::Kind::current, &Term::kind) > 0);
  } else if (key == "path") {
    data.source = read_file_data(fields, role, reader);
  } else if (key == "from") {
    data.source = reader.buffer(value, "`from`").value_or(BufferName());
  }
  return !key.empty() && key != "init";
}

// Returns whether the data set is the source.
bool read_catalogued(const Fields& fields, std::string_view source, DataRole role,
                     MemberReader& reader, DataDescription& data) {
  const bool is_bare = source.empty() && !fields["shape"];
  const bool is_shapeless = role <= DataRole::variable && is_bare;
  data.dataset = read_dataset(fields,
                              role == DataRole::reference ? DatasetRole::read
                              : is_shapeless              ? DatasetRole::shapeless
                                                          : DatasetRole::either,
                              reader);
  if (!data.dataset) return static_cast<bool>(fields["dsn"]);
  const DatasetStatus status = data.dataset->status;
  if (status == DatasetStatus::shr && !source.empty()) {
    reader.report(
        fields["dsn"], Mistake::conflict,
        fmt::format("both `{}` and `dsn` give this buffer's values", source),
        role == DataRole::reference ? "" : "to store the buffer, add `disp: new`, old or mod");
  }
  if (status != DatasetStatus::shr && (status != DatasetStatus::old || !is_bare)) return false;
  data.source = CataloguedData{reader.text(column_of(fields), "`column`").value_or("")};
  return true;
}

void read_save(DeckValue save, DataRole role, const std::string& name, MemberReader& reader,
               DataDescription& data) {
  if (role == DataRole::reference) {
    return reader.report(save, Mistake::conflict, "`expect` cannot be saved",
                         "`save` goes on an argument of a run step");
  }
  const std::optional<std::string> path =
      role == DataRole::file ? reader.path(save, "`save`") : read_data_path(save, "`save`", reader);
  if (!path) return;
  data.save = *path;
  reader.note_saved(save, *path, name);
}

void add_components(DeckValue value, size_t depth, const FormulaNames& names, MemberReader& reader,
                    std::vector<Formula>& components) {
  if (!value.is(Node::Kind::list) || depth == most_axes) {
    return components.push_back(reader.formula(value, "an argument", names).value_or(Formula()));
  }
  for (const Node* item : value.node->items) {
    add_components(value.at(item), depth + 1, names, reader, components);
  }
}

void read_seed(DeckValue seed, MemberReader& reader, DataDescription& data) {
  auto* const generated = std::get_if<GeneratedData>(&data.source);
  if (generated == nullptr) {
    reader.report(seed, Mistake::conflict, "`seed` goes with `init`");
  } else if (const auto number = reader.whole_number(seed, "`seed`", 0, UINT64_MAX)) {
    generated->seed = static_cast<uint64_t>(*number);
  }
}

void add_listed(DeckValue list, int depth, MemberReader& reader, ListedData& data) {
  std::optional<size_t> first_length;
  for (const DeckValue item : items_of(list)) {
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

// For a `dd` entry that is written bare. All else that is no map is read as numbers.
std::string likely_description(const Node& written) {
  const std::string& text = written.text;
  if (written.kind == Node::Kind::list) return "{values: [...]}";
  if (parse_number(text)) return fmt::format("{{values: [{}]}}", text);
  if (data_format(text) || text.find('/') != std::string::npos) {
    return fmt::format("{{path: {}}}", text);
  }
  return fmt::format("{{from: {0}}} for an earlier step's buffer, or {{path: {0}}} for a file",
                     text);
}

}  // namespace

std::optional<std::string> read_data_path(DeckValue value, std::string_view what,
                                          MemberReader& reader) {
  std::optional<std::string> path = reader.path(value, what);
  if (!path || data_format(*path)) return path;
  reader.report(value, Mistake::bad_value,
                fmt::format("{} must end in .npy, .npz, .csv, .tsv or .bin", what));
  return std::nullopt;
}

std::vector<Formula> read_components(DeckValue value, const FormulaNames& names,
                                     MemberReader& reader) {
  std::vector<Formula> components;
  add_components(value, 0, names, reader, components);
  return components;
}

ListedData read_listed(DeckValue list, MemberReader& reader) {
  ListedData data;
  add_listed(list, 0, reader, data);
  return data;
}

std::vector<Formula> read_extents(DeckValue value, std::string_view what, uint64_t least,
                                  size_t most, const FormulaNames& names, MemberReader& reader) {
  const std::vector<DeckValue> items = items_of(value);
  if (value && (items.empty() || items.size() > most)) {
    reader.report(value, Mistake::wrong_form,
                  most == 1 ? fmt::format("{} takes one number", what)
                            : fmt::format("{} takes a number, or a list of up to {}", what, most));
  }
  std::vector<Formula> extents;
  for (const DeckValue item : items) {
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

DataDescription read_data(DeckValue map, DataRole role, const std::string& name,
                          const FormulaNames& names, MemberReader& reader) {
  if (map.is(Node::Kind::scalar) || map.is(Node::Kind::list)) {
    reader.report(map, Mistake::wrong_form, fmt::format("dd {} must be a map", name),
                  "write " + likely_description(*map.node));
    return {};
  }
  constexpr std::string_view owners[] = {"a buffer", "a buffer", "a `dd` entry", "`expect`"};
  const Fields fields(map, {owners[static_cast<int>(role)], data_keys}, reader.reporter);
  DataDescription data;
  const std::string_view source = fields.one_of("init values expr path from");
  const bool has_length = read_source(fields, source, role, names, reader, data);
  const bool is_catalogued = read_catalogued(fields, source, role, reader, data);
  data.shape = read_extents(fields["shape"], "`shape`", 0, most_axes, names, reader);
  if (const auto type = reader.keyword(fields["type"], type_words)) {
    data.type = static_cast<ScalarType>(std::ranges::find(scalar_type_names, *type) -
                                        scalar_type_names.begin());
  }
  if (const DeckValue seed = fields["seed"]) read_seed(seed, reader, data);
  if (const DeckValue save = fields["save"]) read_save(save, role, name, reader, data);
  if (!fields["path"] && !is_catalogued && column_of(fields)) {
    reader.report(column_of(fields), Mistake::conflict,
                  "`column` goes with `path`, or a `dsn` that is read");
  }
  if (fields.has_refusals() || has_length || is_catalogued) return data;
  if (role == DataRole::argument || (role == DataRole::file && !source.empty())) {
    fields.required("shape");
  } else if (role == DataRole::reference && source.empty()) {
    reader.report(map, Mistake::missing_key, "`expect` needs values to compare with",
                  "give one of init, values, expr, path, from or dsn");
  }
  return data;
}

}  // namespace booth
