#include "runtime/deck/read_datasets.h"

#include <algorithm>

namespace booth {
namespace {

constexpr Number most_generations = 1'000'000;

// Returns the status, if one is given.
std::optional<DatasetStatus> read_disposition(DeckValue disp, DatasetReference& dataset,
                                              MemberReader& reader) {
  std::vector<DeckValue> items = items_of(disp);
  if (disp && (items.empty() || items.size() > 3 || disp.is(Node::Kind::null))) {
    reader.report(disp, Mistake::wrong_form, "`disp` takes STATUS or [STATUS, NORMAL, ABNORMAL]");
  }
  items.resize(3);
  std::ranges::replace_if(
      items, [](DeckValue item) { return item.is(Node::Kind::null); }, DeckValue());
  const auto disposition = [&](DeckValue item, std::string_view what) {
    const std::optional<std::string> word = reader.keyword(item, {what, "keep delete"});
    if (!word) return Disposition::unsaid;
    return word == "keep" ? Disposition::keep : Disposition::remove;
  };
  dataset.normal = disposition(items[1], "NORMAL in `disp`");
  dataset.abnormal = disposition(items[2], "ABNORMAL in `disp`");
  return reader.choice<DatasetStatus>(items[0], {"STATUS in `disp`", "shr old mod new"});
}

DatasetStatus default_status(DatasetRole role, bool is_future, bool is_written) {
  if (role == DatasetRole::written || role == DatasetRole::linked) return DatasetStatus::fresh;
  const bool is_read = role == DatasetRole::read || (role == DatasetRole::shapeless && is_written);
  return is_future && !is_read ? DatasetStatus::fresh : DatasetStatus::shr;
}

// A message and its hint; empty if the status suits the role and the generation.
std::pair<std::string, std::string> objection(const DatasetReference& dataset, DatasetRole role,
                                              bool is_written) {
  const DatasetStatus status = dataset.status;
  const bool is_future = dataset.generation > 0;
  if (role == DatasetRole::read && status != DatasetStatus::shr) {
    return {"is only read here, so its status must be shr", "`copy` stores a buffer"};
  }
  if ((role == DatasetRole::written || role == DatasetRole::linked) &&
      status == DatasetStatus::shr) {
    return {"is written here, so its status cannot be shr", "new makes it, and old replaces it"};
  }
  if (role == DatasetRole::linked && status == DatasetStatus::mod) {
    return {"is a load module, which cannot be appended to", "old replaces it"};
  }
  if (status == DatasetStatus::fresh && dataset.names_generation() && !is_future) {
    return {"is a generation that exists already, so it cannot be new",
            "(+1) makes a generation, and `disp: old` replaces one"};
  }
  if (is_future && !is_written && (status == DatasetStatus::shr || status == DatasetStatus::old)) {
    return {"is a new generation, and no earlier step makes it", "(0) is the latest there is"};
  }
  return {};
}

}  // namespace

std::optional<DatasetReference> read_dataset_name(std::string_view text, DeckValue value,
                                                  const Place& place, MemberReader& reader) {
  Result<DatasetReference> dataset = parse_dataset_name(text);
  if (dataset) return *std::move(dataset);
  value.scope->report(reader.reporter, place, Mistake::bad_value, dataset.error().message);
  return std::nullopt;
}

std::optional<DatasetReference> read_dataset(const Fields& fields, DatasetRole role,
                                             MemberReader& reader) {
  const DeckValue dsn = fields["dsn"], disp = fields["disp"];
  DeckValue limit = fields["limit"];
  // So that a procedure can leave it to its caller whether there is one.
  if (limit.is(Node::Kind::scalar) &&
      read_text(limit, "`limit`", reader.reporter).value_or(Text()).text.empty()) {
    limit = {};
  }
  if (!dsn && (disp || limit)) {
    reader.report(disp ? disp : limit, Mistake::conflict,
                  fmt::format("`{}` goes with `dsn`", disp ? "disp" : "limit"));
  }
  const std::optional<std::string> text = reader.text(dsn, "`dsn`");
  if (!text) return std::nullopt;
  auto dataset = read_dataset_name(*text, dsn, place_of(*dsn.node), reader);
  if (!dataset) return std::nullopt;

  const std::string key = dataset->text();
  const auto writer = reader.dataset_writers.find(key);
  // Each instance of a call has a (+1) of its own.
  const bool is_written = writer != reader.dataset_writers.end() &&
                          !(dataset->generation > 0 && reader.is_in_other_instance(writer->second));
  const uint64_t mistakes = reader.reporter.count();
  dataset->status = read_disposition(disp, *dataset, reader)
                        .value_or(default_status(role, dataset->generation > 0, is_written));
  if (reader.reporter.count() > mistakes) return std::nullopt;
  const bool writes = dataset->status != DatasetStatus::shr;
  auto [message, hint] = objection(*dataset, role, is_written);
  if (writes && is_written && dataset->status != DatasetStatus::mod) {
    if (writer->second == reader.steps.size()) message = "is written twice by this step";
    if (reader.is_in_other_instance(writer->second)) {
      message = "is written by several instances, and all but one would be lost";
      hint = "give each its own name, as a matrix symbol in the name does";
    }
  }
  if (!message.empty()) {
    reader.report(dsn, Mistake::conflict, fmt::format("{} {}", *text, message), hint);
  } else if (limit && !(writes && dataset->generation > 0)) {
    reader.report(limit, Mistake::conflict, "`limit` goes with a new generation, such as NAME(+1)");
  }
  dataset->limit = reader.whole_number(limit, "`limit`", 1, most_generations);
  const bool extends_generation =
      is_written && dataset->generation > 0 && dataset->status == DatasetStatus::mod;
  if (writes && !extends_generation) reader.dataset_writers[key] = reader.steps.size();
  add_use(reader.datasets, *dataset);
  return message.empty() ? dataset : std::nullopt;
}

}  // namespace booth
