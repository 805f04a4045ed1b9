#include "runtime/cli/catalog_command.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "runtime/cli/catalog_report.h"
#include "runtime/cli/catalog_transfer.h"
#include "runtime/cli/terminal.h"
#include "runtime/data/input_file.h"
#include "runtime/scheduler/client.h"
#include "spool/base/spelling.h"
#include "spool/base/suggestion.h"
#include "spool/base/text.h"
#include "spool/report/formats.h"
#include "spool/report/report_file.h"

namespace booth {
namespace {

constexpr uint32_t highest_limit = 1'000'000;

struct Request {
  Store& store;
  std::vector<std::string> operands;
  const CatalogArguments& options;
};

Result<DatasetReference> reference_from(std::string_view text) {
  Result<DatasetReference> reference = parse_dataset_name(text);
  if (!reference) return refusal("{}", reference.error().message);
  return reference;
}

Result<bool> is_catalogued(Database& database, std::string_view text) {
  const Result<DatasetReference> reference = parse_dataset_name(text);
  if (!reference) return false;
  const NameView view = BOOTH_TRY(read_name(database, {reference->name}));
  return view.is_group || !view.slots.empty();
}

/// `removal` is what became of the data sets that went: "deleted" or "rolled off". `more` is a last
/// line for people.
void put_alteration(const Request& request, const std::string& name, const Alteration& done,
                    std::string_view removal, std::string_view more = {}) {
  const auto label = [&](int64_t number) { return dataset_label(name, number); };
  if (request.options.json) {
    put(JsonObject()
            .add_json("stored", done.stored ? dataset_json(name, *done.stored) : "null")
            .add_json(
                "removed",
                json_array(done.removed, [&](int64_t number) { return json_text(label(number)); }))
            .text() +
        '\n');
    return;
  }
  if (done.stored) {
    put(fmt::format("{} catalogued: {}\n", label(done.stored->number),
                    printable(done.stored->description())));
  }
  if (!done.removed.empty()) {
    put(fmt::format("{}{} {}\n", label(done.removed.front()),
                    done.removed.size() > 1 ? " to " + label(done.removed.back()) : "", removal));
  }
  put(more);
}

Status list(const Request& request) {
  end_with_reader();
  const std::string pattern = request.operands.empty() ? "" : request.operands[0];
  const Result<DatasetReference> reference = parse_dataset_name(pattern);
  if (reference && reference->names_generation()) {
    return put_catalog_entry(request.store, *reference, request.options.json);
  }
  return put_catalog_list(request.store.database(), pattern, request.options.json);
}

Status show(const Request& request) {
  end_with_reader();
  return put_catalog_entry(request.store, BOOTH_TRY(reference_from(request.operands[0])),
                           request.options.json);
}

Status import_one(const Request& request) {
  std::string name = request.operands[0], file = request.operands[1];
  const auto is_there = [](const std::string& path) { return access(path.c_str(), F_OK) == 0; };
  if (file != "-" && !is_there(file) && is_there(name) && !data_format(file) &&
      parse_dataset_name(file)) {
    std::swap(name, file);
  }
  const DatasetReference reference = BOOTH_TRY(reference_from(name));
  const Path path = file == "-" ? "/dev/stdin" : file;
  put_alteration(request, reference.name,
                 BOOTH_TRY(import_file(request.store, reference, path, request.options)),
                 "rolled off");
  return {};
}

Status export_one(const Request& request) {
  Database& database = request.store.database();
  std::string name = request.operands[0], file = request.operands[1];
  if (!BOOTH_TRY(is_catalogued(database, name)) && BOOTH_TRY(is_catalogued(database, file))) {
    std::swap(name, file);
  }
  const DatasetReference reference = BOOTH_TRY(reference_from(name));
  const Path path = file == "-" ? "/dev/stdout" : file;
  const Dataset dataset = BOOTH_TRY(export_file(request.store, reference, path, request.options));
  const std::string report =
      request.options.json
          ? JsonObject()
                .add_json("exported", dataset_json(reference.name, dataset))
                .add("file", file)
                .text()
          : fmt::format("{} exported to {}", dataset_label(reference.name, dataset.number),
                        printable(file));
  put(report + '\n', ReportFile::is_stream(path) ? stderr : stdout);
  return {};
}

Status delete_one(const Request& request) {
  const DatasetReference reference = BOOTH_TRY(reference_from(request.operands[0]));
  const std::string& name = reference.name;
  if (request.options.all && reference.names_generation()) {
    return refusal("--all deletes a whole group, so write {} with no generation", name);
  }
  const std::optional<Group> group = BOOTH_TRY(read_group(request.store.database(), name));
  if (!group || reference.names_generation()) {
    put_alteration(request, name, BOOTH_TRY(delete_dataset(request.store, reference)), "deleted");
    return {};
  }
  if (!request.options.all) {
    return refusal(
        "{0} is a group of {1}: --all deletes the whole of it, and '{0}(0)' names the latest", name,
        counted(group->generations, "generation"));
  }
  put_alteration(request, name, BOOTH_TRY(delete_group(request.store, name)), "deleted",
                 fmt::format("The group {} is gone\n", name));
  return {};
}

std::optional<uint32_t> limit_from(const std::string& text) {
  uint32_t limit = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, limit).ptr != end || limit < 1 || limit > highest_limit) {
    return {};
  }
  return limit;
}

Status limit(const Request& request) {
  std::string name = request.operands[0], number = request.operands[1];
  if (!limit_from(number) && limit_from(name)) std::swap(name, number);
  const std::optional<uint32_t> most = limit_from(number);
  if (!most) {
    return refusal("`{}` is not a limit: that is 1 to {} generations", number, highest_limit);
  }
  const DatasetReference reference = BOOTH_TRY(reference_from(name));
  const bool existed = BOOTH_TRY(is_catalogued(request.store.database(), name));
  put_alteration(request, reference.name,
                 BOOTH_TRY(limit_group(request.store, reference.name, *most)), "rolled off",
                 fmt::format("{}{} keeps {}\n", existed ? "" : "The new group ", reference.name,
                             counted(*most, "generation")));
  return {};
}

struct Action {
  std::string_view name;
  std::string_view usage;
  size_t least, most;  ///< Operands.
  Status (*perform)(const Request&);
};

constexpr std::array<Action, 6> actions = {{
    {"list", "[PATTERN]", 0, 1, list},
    {"show", "NAME", 1, 1, show},
    {"import", "NAME FILE [--column NAME] [--type TYPE] [--raw] [--replace]", 2, 2, import_one},
    {"export", "NAME FILE [--column NAME] [--type TYPE]", 2, 2, export_one},
    {"delete", "NAME [--all]", 1, 1, delete_one},
    {"limit", "NAME COUNT", 2, 2, limit},
}};

/// Takes the first word that is an action out of the operands. With none, they are a list's.
Result<const Action*> take_action(Request& request) {
  std::vector<std::string>& words = request.operands;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto* const action = std::ranges::find(actions, lower_case(*word), &Action::name);
    if (action == actions.end()) continue;
    words.erase(word);
    return action;
  }
  if (words.empty() ||
      (words.size() == 1 && (words[0].find_first_of("*?.") != std::string::npos ||
                             BOOTH_TRY(is_catalogued(request.store.database(), words[0]))))) {
    return actions.data();
  }
  std::vector<std::string> names;
  names.reserve(actions.size());
  for (const Action& action : actions) names.emplace_back(action.name);
  return refusal("`{}` is not list, show, import, export, delete or limit{}", words[0],
                 as_clause(suggestion(words[0], names)));
}

Status perform(Request request) {
  const Action& action = *BOOTH_TRY(take_action(request));
  const CatalogArguments& options = request.options;
  bool fits = request.operands.size() >= action.least && request.operands.size() <= action.most;
  for (const auto& [option, given] : {std::pair("--column", !options.column.empty()),
                                      {"--type", !options.type.empty()},
                                      {"--raw", options.raw},
                                      {"--replace", options.replace},
                                      {"--all", options.all}}) {
    fits = fits && (!given || action.usage.find(option) != std::string_view::npos);
  }
  if (!fits) return refusal("write booth catalog {} {}", action.name, action.usage);
  return action.perform(request);
}

}  // namespace

Result<ExitStatus> catalog_command(const CatalogArguments& arguments) {
  Store store = BOOTH_TRY(open_recovered(BOOTH_TRY(home_from_environment())));
  const Status status = perform({store, arguments.words, arguments});
  if (status) return ExitStatus::success;
  if (status.error().number == refused) return refuse(status.error().message);
  return status.error();
}

}  // namespace booth
