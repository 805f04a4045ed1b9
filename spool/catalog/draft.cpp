#include "spool/catalog/draft.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace booth {
namespace {

using Action = DatasetChange::Action;
using Extents = std::vector<uint64_t>;

uint64_t element_total(const Extents& shape) {
  return std::accumulate(shape.begin(), shape.end(), uint64_t{1}, std::multiplies());
}

/// Rows go under rows of the same shape. Anything else makes one long list.
Extents joined_shape(Extents shape, const Extents& more) {
  if (shape.size() > 1) {
    const auto row = std::span(shape).subspan(1);
    const bool one_row = std::ranges::equal(row, more);
    if (one_row || (!more.empty() && std::ranges::equal(row, std::span(more).subspan(1)))) {
      shape[0] += one_row ? 1 : more[0];
      return shape;
    }
  }
  return {element_total(shape) + element_total(more)};
}

void append(Dataset& dataset, Dataset more) {
  if (more.is_array()) more.shape = joined_shape(dataset.shape, more.shape);
  dataset.pieces.push_back(more.pieces[0]);
  more.pieces = std::move(dataset.pieces);
  more.number = dataset.number;
  more.extension = dataset.extension;
  dataset = std::move(more);
}

void merge(std::vector<Piece>& pieces, const DatasetChange& change) {
  const auto run = std::ranges::search(pieces, change.merged, {}, &Piece::file);
  if (run.empty()) return;
  run.front() = change.content.pieces[0];
  pieces.erase(run.begin() + 1, run.end());
}

/// `slot` holds something.
Status rewrite(DraftSlot& slot, const DatasetChange& change) {
  Dataset& dataset = slot.dataset;
  const std::string label = dataset_label(change.name, change.number);
  if (change.action == Action::merge) {
    merge(dataset.pieces, change);
  } else if (change.action == Action::append) {
    BOOTH_TRY(check_append(label, dataset, change.content));
    append(dataset, change.content);
  } else if (change.action == Action::replace && change.basis == dataset.stamp) {
    const int64_t number = dataset.number;
    dataset = change.content;
    dataset.number = number;
  } else {
    return error(
        "BTH0908E steps {} and {} both write {}, and one would undo the other; give each instance "
        "a name of its own, or use `mod` or (+1)",
        dataset.step, change.content.step, label);
  }
  return {};
}

std::optional<size_t> find_slot(const std::vector<DraftSlot>& slots, const DatasetChange& change) {
  if (change.added == 0) {
    for (size_t index = 0; index < slots.size(); ++index) {
      const Slot& slot = slots[index];
      if (slot.dataset.number == change.number && (change.number > 0 || !slot.generation)) {
        return index;
      }
    }
  } else if (change.action != Action::create) {
    for (size_t index = slots.size(); index-- > 0;) {
      const Slot& slot = slots[index];
      if (slot.generation == change.added &&
          !are_side_by_side(slot.dataset.step, change.content.step)) {
        return index;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

Draft::Draft(const NameView& view) : name(view.name), is_group(view.is_group) {
  for (const Slot& slot : view.slots) slots.push_back({slot, true});
}

size_t Draft::apply(const DatasetChange& change) {
  const bool of_generation = change.added > 0 || change.number > 0;
  if (slots.empty() && of_generation) is_group = true;
  const size_t index = find_slot(slots, change).value_or(slots.size());
  if (index == slots.size()) {
    slots.emplace_back().dataset.number = change.number;
    if (change.added > 0) slots.back().generation = change.added;
  }
  DraftSlot& slot = slots[index];
  if (change.normal != Disposition::unsaid) slot.normal = change.normal;
  if (change.abnormal != Disposition::unsaid) slot.abnormal = change.abnormal;
  if (change.limit) limit = change.limit;
  if (change.action == Action::use || change.action == Action::appended) return index;

  slot.written = true;
  if (!slot.obstacle.empty()) return index;
  if (change.action == Action::lost) {
    slot.obstacle = fmt::format(
        "BTH0907E what step {} wrote to {} was not kept; restart from that step, or submit the job "
        "anew",
        change.content.step, name);
  } else if (of_generation != is_group) {
    slot.obstacle = fmt::format("BTH0903E {} cannot be both a group and a plain data set", name);
  } else if (!slot.dataset.pieces.empty()) {
    if (const Status done = rewrite(slot, change); !done) slot.obstacle = done.error().message;
  } else if (change.action != Action::merge) {
    slot.dataset = change.content;
  }
  return index;
}

bool are_side_by_side(std::string_view step, std::string_view other) {
  const std::string_view shared =
      step.substr(0, std::ranges::mismatch(step, other).in1 - step.begin());
  const size_t opened = shared.rfind('[');
  return opened != std::string_view::npos && shared.find("].", opened) == std::string_view::npos;
}

Status check_append(std::string_view label, const Dataset& dataset, const Dataset& more) {
  if (dataset.type == more.type && more.type != module_type) return {};
  return error("BTH0904E `mod` cannot add {} to {}, which holds {}", more.description(), label,
               dataset.description());
}

}  // namespace booth
