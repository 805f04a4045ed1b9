#include <algorithm>
#include <cmath>

#include "runtime/deck/deck.h"
#include "runtime/deck/outline.h"

namespace booth {
namespace {

using Kind = Outline::Kind;

// Dollars are doubled, so that reading it again replaces nothing.
Outline text(std::string_view value) {
  Outline outline;
  outline.text.reserve(value.size());
  for (const char letter : value) outline.text.append(letter == '$' ? 2 : 1, letter);
  return outline;
}

Outline number(Number value) {
  return {std::isfinite(value) ? Kind::number : Kind::text, number_text(value)};
}

Outline formula(const Formula& value) {
  return value.expression ? text(value.text()) : number(value.constant);
}

Outline duration(std::chrono::milliseconds time) {
  return text(time.count() % 1000 == 0 ? fmt::format("{}s", time.count() / 1000)
                                       : fmt::format("{}ms", time.count()));
}

template <class Item, class Convert>
Outline list(const std::vector<Item>& items, Convert convert) {
  Outline outline{Kind::list};
  for (const Item& item : items) outline.children.push_back(convert(item));
  return outline;
}

Outline unwrapped(Outline list) {
  return list.children.size() == 1 ? std::move(list.children[0]) : std::move(list);
}

void add_unless_empty(Outline& map, std::string_view key, Outline value) {
  if (!value.text.empty() || !value.children.empty()) map.add(key, std::move(value));
}

void add_source(Outline&, const OutputData&) {}

void add_source(Outline& map, const GeneratedData& data) {
  constexpr std::string_view words[] = {"", "iota", "random", "normal"};
  Outline init{Kind::map};
  if (data.kind == GeneratedData::Kind::uniform) {
    init.add("uniform", list(std::vector{data.low, data.high}, number));
  } else {
    init = data.kind == GeneratedData::Kind::constant ? number(data.low)
                                                      : text(words[static_cast<int>(data.kind)]);
  }
  map.add("init", std::move(init));
  if (data.seed) map.add("seed", number(*data.seed));
}

void add_source(Outline& map, const ListedData& data) {
  map.add("values", list(data.values, number));
}
void add_source(Outline& map, const ComputedData& data) { map.add("expr", formula(data.formula)); }
void add_source(Outline& map, const BufferName& name) { map.add("from", text(name.text())); }

void add_source(Outline& map, const CataloguedData& data) {
  add_unless_empty(map, "column", text(data.column));
}

void add_source(Outline& map, const FileData& data) {
  map.add("path", text(data.path));
  add_unless_empty(map, "column", text(data.column));
}

Outline described(const DataDescription& data) {
  Outline map{Kind::map};
  add_unless_empty(map, "shape", unwrapped(list(data.shape, formula)));
  if (data.type) map.add("type", text(name_of(*data.type)));
  std::visit([&](const auto& source) { add_source(map, source); }, data.source);
  add_unless_empty(map, "save", text(data.save));
  return map;
}

Outline described(const std::vector<Formula>& components) {
  return unwrapped(list(components, formula));
}

Outline described(const auto&) { bug("the reader refuses this argument"); }

Outline described(const TextExpectation& expect) {
  Outline map{Kind::map};
  add_unless_empty(map, "contains", unwrapped(list(expect.contains, text)));
  add_unless_empty(map, "matches", unwrapped(list(expect.matches, text)));
  return map;
}

Outline source(const CompileRequest& unit) {
  if (!unit.inline_source) return text(unit.path);
  constexpr std::string_view languages[] = {"cuda", "hip", "opencl"};
  Outline table{Kind::table};
  table.add("lang", text(languages[static_cast<int>(unit.language)]));
  table.add("source", {Kind::text, *unit.inline_source});
  return table;
}

void add_action(Outline&, const auto&) { bug("the reader refuses this verb"); }

void add_action(Outline& table, const CompileStep& step) {
  table.add("compile", unwrapped(list(step.units, source)));
  add_unless_empty(table, "define", list(step.units[0].defines, text));
  add_unless_empty(table, "include", list(step.units[0].includes, text));
  add_unless_empty(table, "options", list(step.units[0].options, text));
}

void add_action(Outline& table, const LinkStep& step) {
  Outline inputs = list(step.steps, text);
  for (const CompileRequest& unit : step.sources) inputs.children.push_back(source(unit));
  table.add("link", unwrapped(std::move(inputs)));
}

void add_action(Outline& table, const RunStep& step) {
  table.add("run", text(step.kernel));
  table.add("module", text(step.module));
  table.add("device", text(step.device));
  add_unless_empty(table, "threads", described(step.threads));
  add_unless_empty(table, "grid", described(step.grid));
  add_unless_empty(table, "block", described(step.block));
  if (step.shared_bytes.expression || step.shared_bytes.constant != 0) {
    table.add("shared", formula(step.shared_bytes));
  }
  if (step.repeat > 0) table.add("repeat", number(step.repeat));
  Outline arguments{Kind::table};
  // In capitals, so that it cannot collide with a parameter called columns.
  const bool collides = std::ranges::count(step.arguments, "columns", &Argument::name) > 0;
  add_unless_empty(arguments, collides ? "COLUMNS" : "columns", text(step.columns));
  for (const Argument& argument : step.arguments) {
    arguments.add(argument.name,
                  std::visit([](const auto& value) { return described(value); }, argument.value));
  }
  add_unless_empty(table, "args", std::move(arguments));
}

void add_action(Outline& table, const ValidateStep& step) {
  table.add("validate", text(step.subject.text()));
  table.add("expect",
            std::visit([](const auto& expect) { return described(expect); }, step.expect));
  Outline tolerance{Kind::map};
  if (step.tolerance.abs) tolerance.add("abs", number(*step.tolerance.abs));
  if (step.tolerance.rel) tolerance.add("rel", number(*step.tolerance.rel));
  if (step.tolerance.ulp) tolerance.add("ulp", number(*step.tolerance.ulp));
  if (step.tolerance.outliers > 0) tolerance.add("outliers", number(step.tolerance.outliers));
  add_unless_empty(table, "tolerance", std::move(tolerance));
}

Outline step_outline(const Step& step) {
  const Step defaults;
  Outline table{Kind::table};
  table.add("name", text(step.name));
  std::visit([&](const auto& action) { add_action(table, action); }, step.action);
  if (step.time) table.add("time", duration(*step.time));
  if (step.sysout != defaults.sysout) table.add("sysout", text({&step.sysout, 1}));
  if (step.maxrc != defaults.maxrc) table.add("maxrc", number(step.maxrc));
  return table;
}

Outline target(const Route& route) {
  if (route.discard) return text("discard");
  Outline output_class = text(route.output_class ? std::string(1, *route.output_class) : "");
  if (route.path.empty()) return output_class;
  Outline map{Kind::map};
  add_unless_empty(map, "class", std::move(output_class));
  map.add("path", text(route.path));
  return map;
}

Outline job_outline(const Job& job) {
  Outline table{Kind::table}, symbols{Kind::map}, routes{Kind::table};
  for (const Symbol& symbol : job.symbols) symbols.add(symbol.name, text(symbol.value));
  for (const Route& route : job.routes) routes.add(route.pattern, target(route));
  table.add("job", text(job.name));
  add_unless_empty(table, "set", std::move(symbols));
  table.add("seed", number(job.seed));
  table.add("msgclass", text({&job.msgclass, 1}));
  if (job.time) table.add("time", duration(*job.time));
  add_unless_empty(table, "route", std::move(routes));
  table.add("steps", list(job.steps, step_outline));
  return table;
}

}  // namespace

std::string deck_text(const Job& job) { return as_yaml(job_outline(job)); }

std::string deck_json(const Job& job) { return as_json(job_outline(job)); }

}  // namespace booth
