#include <algorithm>

#include "runtime/deck/read_verbs.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

constexpr Keys language_words = {"`lang`", "cuda cu hip opencl cl",
                                 "triton python py fortran f90 ocaml ml"};

std::string extension_of(std::string_view path) {
  const size_t dot = path.rfind('.');
  return dot == std::string_view::npos ? "" : lower_case(path.substr(dot + 1));
}

bool is_source_file(std::string_view path) {
  return has_word("cu hip cl py f90 ml", extension_of(path));
}

Language language_called(std::string_view word) {
  if (word == "hip") return Language::hip;
  return has_word("opencl cl", word) ? Language::opencl : Language::cuda;
}

CompileRequest read_source_file(Value value, MemberReader& reader) {
  const std::optional<std::string> path = reader.path(value, "a source file");
  if (!path) return {};
  const std::string extension = extension_of(*path);
  if (!is_source_file(*path)) {
    reader.report(value, Mistake::bad_value, fmt::format("the language of {} is not known", *path),
                  "a source file ends in .cu, .hip or .cl");
  } else if (has_word(language_words.unsupported, extension)) {
    reader.report(value, Mistake::unsupported,
                  fmt::format(".{} files are not supported in this release", extension));
  } else {
    reader.require_usable(value, *path, NamedFiles::Use::file);
  }
  return {.language = language_called(extension), .path = *path};
}

CompileRequest read_inline_source(Value map, MemberReader& reader) {
  const Fields fields(map, {"inline source", "lang source"}, reader.reporter);
  CompileRequest unit{.language = language_called(
                          reader.keyword(fields.required("lang"), language_words).value_or(""))};
  const Value source = fields.required("source");
  if (!source.is(Node::Kind::scalar)) {
    read_text(source, "`source`", reader.reporter);
    return unit;
  }
  const Node& node = *source.node;
  unit.path = node.file->path;
  unit.inline_source = node.text;
  unit.first_line = node.line + (node.starts_below ? 1 : 0);
  return unit;
}

std::vector<std::string> read_defines(const std::vector<Value>& layers, MemberReader& reader) {
  std::vector<std::string> defines;
  const auto add = [&](std::string define) {
    const auto name_of = [](std::string_view text) { return text.substr(0, text.find('=')); };
    std::erase_if(defines,
                  [&](const std::string& earlier) { return name_of(earlier) == name_of(define); });
    defines.push_back(std::move(define));
  };
  for (const Value layer : layers) {
    for (const Node::Entry& entry : layer.node->entries) {
      const bool bare = entry.value->kind == Node::Kind::null && entry.value->text.empty();
      const auto text =
          bare ? std::nullopt : read_text(layer.at(entry.value), "a macro", reader.reporter);
      add(text ? entry.key->text + "=" + text->text : entry.key->text);
    }
    if (layer.is(Node::Kind::map)) continue;
    for (const Value item : items_of(layer)) add(reader.text(item, "a macro").value_or(""));
  }
  return defines;
}

std::vector<std::string> read_options(Value value, MemberReader& reader) {
  std::vector<std::string> options;
  for (const Value item : items_of(value)) {
    const std::string text = read_text(item, "an option", reader.reporter).value_or(Text()).text;
    if (!value.is(Node::Kind::list)) return words_of(text);
    if (!text.empty()) options.push_back(text);
  }
  return options;
}

std::vector<Value> at_least_one(Value list, std::string_view what, MemberReader& reader) {
  std::vector<Value> items = items_of(list);
  if (list && items.empty()) {
    reader.report(list, Mistake::bad_value, fmt::format("there is nothing to {}", what));
  }
  return items;
}

}  // namespace

CompileStep read_compile(const Fields& fields, MemberReader& reader) {
  const std::vector<std::string> defines = read_defines(fields.layers("define"), reader);
  const std::vector<std::string> options = read_options(fields["options"], reader);
  std::vector<std::string> includes;
  for (const Value item : items_of(fields["include"])) {
    if (const auto folder = reader.path(item, "a folder")) {
      reader.require_usable(item, *folder, NamedFiles::Use::folder);
      includes.push_back(*folder);
    }
  }
  CompileStep step;
  for (const Value item : at_least_one(fields["compile"], "compile", reader)) {
    CompileRequest& unit =
        step.units.emplace_back(item.is(Node::Kind::map) ? read_inline_source(item, reader)
                                                         : read_source_file(item, reader));
    unit.defines = defines;
    unit.includes = includes;
    unit.options = options;
  }
  return step;
}

std::optional<std::string> read_module_step(Value value, MemberReader& reader) {
  const std::optional<Text> name = read_text(value, "a step's name", reader.reporter);
  const std::optional<size_t> index = name ? reader.step(value, *name) : std::nullopt;
  if (!index) return std::nullopt;
  const Step& step = reader.steps[*index];
  if (step.verb() == "compile" || step.verb() == "link") return step.name;
  reader.report(value, Mistake::bad_value,
                fmt::format("{} is a {} step, and makes no module", step.name, step.verb()));
  return std::nullopt;
}

LinkStep read_link(const Fields& fields, MemberReader& reader) {
  LinkStep step;
  for (const Value item : at_least_one(fields["link"], "link", reader)) {
    const std::optional<std::string> name = reader.text(item, "a step or file");
    if (!name) continue;
    const bool is_step = reader.find_step(*name, reader.scope).has_value();
    if (!is_step && is_source_file(*name)) {
      step.sources.push_back(read_source_file(item, reader));
    } else if (!is_step && (name->find('/') != std::string::npos ||
                            has_word("bc ll ptx s o mod lmod", extension_of(*name)))) {
      reader.report(item, Mistake::unsupported,
                    "linking a file that is not source is not supported in this release");
    } else if (const auto module = read_module_step(item, reader)) {
      if (std::ranges::count(step.steps, *module) > 0) {
        reader.report(item, Mistake::conflict, fmt::format("step {} is linked twice", *module));
      }
      step.steps.push_back(*module);
    }
  }
  return step;
}

}  // namespace booth
