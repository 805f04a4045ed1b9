#include <algorithm>

#include "runtime/deck/file_mentions.h"
#include "runtime/deck/read_arguments.h"
#include "runtime/deck/read_verbs.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

void refuse_nul(DeckValue value, std::string_view what, MemberReader& reader) {
  reader.report(value, Mistake::bad_value, fmt::format("{} cannot hold a NUL character", what));
}

// A word of `exec` or a value of `env`, in which `$DD_x` is a symbol too.
std::string read_word(DeckValue value, std::string_view what,
                      const std::vector<DataDefinition>& files, MemberReader& reader) {
  Scope scope = value.scope->inner();
  std::vector<std::string> names;
  if (value.node->text.find('$') != std::string::npos) {
    names.reserve(files.size());
    for (const DataDefinition& file : files) {
      scope.bind(names.emplace_back("DD_" + file.name), file_mention(file.name));
    }
  }
  std::string word = read_text({value.node, &scope}, what, reader.reporter).value_or(Text()).text;
  if (const auto nuls = std::ranges::count(word, '\0'); nuls > 0) {
    bool is_sound = nuls % 2 == 0;
    with_file_names(word, [&](std::string_view dd) {
      is_sound &= std::ranges::count(files, dd, &DataDefinition::name) > 0;
      return dd;
    });
    if (!is_sound) refuse_nul(value, what, reader);
  }
  return word;
}

std::vector<std::string> read_words(DeckValue value, const std::vector<DataDefinition>& files,
                                    MemberReader& reader) {
  const uint64_t mistakes = reader.reporter.count();
  std::vector<std::string> words;
  for (const DeckValue item : items_of(value)) {
    words.push_back(read_word(item, "a word of `exec`", files, reader));
  }
  if (reader.reporter.count() > mistakes || value.is(Node::Kind::broken)) return words;
  if (words.empty() || words[0].empty()) {
    reader.report(value, Mistake::bad_value, "`exec` names no program");
  } else if (value.is(Node::Kind::scalar) && words_of(value.node->text).size() > 1) {
    reader.report(value, Mistake::wrong_form, "`exec` takes a list: [PROGRAM, ARG...]",
                  "`shell` takes a command line");
  }
  return words;
}

std::string read_script(DeckValue value, MemberReader& reader) {
  const std::string& script = value.node->text;
  if (script.empty()) {
    reader.text(value, "`shell`");
  } else if (script.find('\0') != std::string::npos) {
    refuse_nul(value, "`shell`", reader);
  }
  return script;
}

std::vector<DataDefinition> read_files(const Fields& fields, MemberReader& reader) {
  const std::vector<NamedValue> entries = fields.entries("dd");
  std::vector<DataDefinition> files;
  if (entries.empty()) return files;
  for (const auto& [key, value] : entries) {
    if (!is_symbol_name(key->text) || has_word("sysprint systerm", lower_case(key->text))) {
      reader.report(value.at(key), Mistake::bad_value,
                    fmt::format("{} cannot be the name of a `dd` entry", key->text),
                    "use letters, digits and _, with no digit first; SYSPRINT and SYSTERM are "
                    "what the program prints");
    }
  }
  for (Argument& entry : ArgumentsReader("", reader).read(entries, DataRole::file)) {
    files.push_back({std::move(entry.name), std::get<DataDescription>(std::move(entry.value))});
  }
  return files;
}

}  // namespace

std::vector<Symbol> read_environment(const Fields& fields, const std::vector<DataDefinition>& files,
                                     MemberReader& reader) {
  std::vector<Symbol> environment;
  for (const auto& [key, value] : fields.entries("env")) {
    if (key->text.find_first_of(std::string_view("=\0", 2)) != std::string::npos) {
      reader.report(value.at(key), Mistake::bad_value,
                    fmt::format("{} cannot be the name of an environment variable", key->text),
                    "write NAME: VALUE");
    } else {
      environment.push_back({key->text, read_word(value, "a value of `env`", files, reader)});
    }
  }
  return environment;
}

HostStep read_host(const Fields& fields, MemberReader& reader) {
  HostStep step{.files = read_files(fields, reader)};
  if (const DeckValue script = fields["shell"]) {
    step.script = read_script(script, reader);
  } else if (const DeckValue words = fields["exec"]) {
    step.words = read_words(words, step.files, reader);
  }
  step.environment = read_environment(fields, step.files, reader);
  reader.any_file_may_appear = true;
  return step;
}

}  // namespace booth
