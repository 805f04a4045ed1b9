// The end of a job: its dispositions are applied to the drafts of its names.
#include <algorithm>
#include <limits>
#include <set>

#include "spool/base/text.h"
#include "spool/catalog/claims.h"
#include "spool/catalog/draft.h"
#include "spool/catalog/job_catalog.h"
#include "spool/catalog/pieces.h"

namespace booth {
namespace {

using Action = DatasetChange::Action;

enum class Fate : uint8_t { leave, store, remove };

Fate fate_of(const DraftSlot& slot, bool succeeded) {
  const Disposition disposition = succeeded ? slot.normal : slot.abnormal;
  if (disposition == Disposition::remove) return slot.existed ? Fate::remove : Fate::leave;
  const bool kept = succeeded || disposition == Disposition::keep;
  return kept && slot.written ? Fate::store : Fate::leave;
}

/// One name of a job that is ending.
struct Ending {
  NameView& view;
  Draft draft;
  std::vector<std::pair<size_t, size_t>> changes;  ///< Each change's index, and its slot's.
  std::set<size_t> stored;                         ///< Slots.
};

class Settler {
 public:
  Settler(Store& store, JobId job, Claims claims)
      : database_(store.database()), writer_(store), job_(job), claims_(std::move(claims)) {
    for (NameView& view : claims_.view.names) {
      endings_.emplace(view.name, Ending{view, Draft(view)});
    }
    for (size_t index = 0; index < claims_.view.changes.size(); ++index) {
      const DatasetChange& change = claims_.view.changes[index];
      const auto found = endings_.find(change.name);
      if (found == endings_.end()) continue;
      found->second.changes.emplace_back(index, found->second.draft.apply(change));
    }
  }

  Result<Settlement> settle(bool succeeded, bool restartable, const Path& folder) {
    if (claims_.held && succeeded) find_failure();
    for (auto& [name, ending] : endings_) {
      if (claims_.held) BOOTH_TRY(dispose(ending, succeeded && result_.failure.empty()));
      BOOTH_TRY(remember(ending, restartable));
    }
    for (uint64_t serial = next_serial(folder, job_); --serial > 0;) {
      writer_.let_go(piece_name(job_, serial));
    }
    result_.unwanted = BOOTH_TRY(writer_.finish());
    return std::move(result_);
  }

 private:
  template <class... Arguments>
  void log(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    result_.messages.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  void find_failure() {
    for (const auto& [name, ending] : endings_) {
      for (const DraftSlot& slot : ending.draft.slots) {
        if (slot.obstacle.empty() || fate_of(slot, true) == Fate::leave) continue;
        if (result_.failure.empty()) result_.failure = slot.obstacle;
        log("{}", slot.obstacle);
      }
    }
  }

  Status dispose(Ending& ending, bool succeeded) {
    for (const std::string& remark : ending.view.remarks) log("{}", remark);
    if (ending.changes.empty()) return {};
    const std::string& name = ending.view.name;
    const Group group = BOOTH_TRY(read_group(database_, name)).value_or(Group{});
    Numbering numbering{ending.view.base, group.last};
    for (size_t index = 0; index < ending.draft.slots.size(); ++index) {
      DraftSlot& slot = ending.draft.slots[index];
      const Fate fate = slot.obstacle.empty() ? fate_of(slot, succeeded) : Fate::leave;
      if (fate == Fate::store) {
        if (!slot.existed && slot.generation) give_number(name, slot, numbering);
        BOOTH_TRY(writer_.put(name, slot.dataset));
        ending.stored.insert(index);
        log("BTH0920I {} {}: {}", dataset_label(name, slot.dataset.number),
            slot.existed ? "updated" : "catalogued", slot.dataset.description());
      } else if (fate == Fate::remove) {
        BOOTH_TRY(writer_.remove(name, slot.dataset.number));
        log("BTH0921I {} deleted", dataset_label(name, slot.dataset.number));
      } else if (slot.written) {
        const DatasetReference called{
            .name = name, .generation = slot.generation, .number = slot.dataset.number};
        log("BTH0923I {} {}: {}", called.text(), slot.existed ? "left as it was" : "not catalogued",
            succeeded ? "its disposition is delete" : "the job did not succeed");
      }
    }
    return succeeded || !ending.stored.empty() ? keep_within_limit(ending.draft) : Status();
  }

  struct Numbering {
    int64_t base;  ///< What (+1) counts from.
    int64_t last;  ///< Given out before this job's end; above `base` only for a restart.
    std::set<int64_t> given;
  };

  void give_number(const std::string& name, DraftSlot& slot, Numbering& numbering) {
    const int64_t wanted = numbering.base + *slot.generation;
    int64_t& number = slot.dataset.number;
    number = wanted;
    if (wanted <= numbering.last || numbering.given.contains(wanted)) {
      number = 1 + (numbering.given.empty() ? numbering.last : *numbering.given.rbegin());
    }
    numbering.given.insert(number);
    if (wanted > numbering.last) return;
    log("BTH0924W {} has been taken since the earlier run, so {}(+{}) becomes {}, the latest",
        dataset_label(name, wanted), name, *slot.generation, dataset_label(name, number));
  }

  Status keep_within_limit(const Draft& draft) {
    const std::optional<Group> group = BOOTH_TRY(read_group(database_, draft.name));
    if (!group) return {};
    const uint32_t limit = draft.limit.value_or(group->limit);
    if (limit != group->limit) {
      BOOTH_TRY(writer_.set_limit(draft.name, limit));
      log("BTH0926I {} now keeps {}", draft.name, counted(limit, "generation"));
    }
    const std::vector<int64_t> numbers =
        BOOTH_TRY(writer_.roll_off(draft.name, limit, std::numeric_limits<uint64_t>::max()));
    if (numbers.empty()) return {};
    log("BTH0922I {}{} rolled off: the group keeps {}", dataset_label(draft.name, numbers.front()),
        numbers.size() > 1 ? " to " + dataset_label(draft.name, numbers.back()) : "",
        counted(limit, "generation"));
    return {};
  }

  /// For a restart, what has been stored is part of the view and no longer a change: it must not
  /// be stored twice, but its dispositions still count. Even a job that keeps no files remembers
  /// what it saw and wrote, so that a restart cannot pass with less.
  Status remember(Ending& ending, bool keeps_files) {
    NameView& view = ending.view;
    for (const size_t index : ending.stored) {
      const DraftSlot& slot = ending.draft.slots[index];
      (slot.existed ? view.slots[index] : view.slots.emplace_back()) =
          static_cast<const Slot&>(slot);
      view.is_group = ending.draft.is_group;
    }
    for (const auto& [index, slot] : ending.changes) {
      DatasetChange& change = claims_.view.changes[index];
      const bool is_stored = ending.stored.contains(slot);
      if (change.content.pieces.empty() || (keeps_files && !is_stored)) continue;
      writer_.let_go(std::exchange(change.content.pieces, {})[0].file);
      const bool adds = change.action == Action::append || change.action == Action::merge;
      change.action = !is_stored ? Action::lost : adds ? Action::appended : Action::use;
      BOOTH_TRY(database_.run("UPDATE dataset_change SET file = NULL, change = ?2 WHERE id = ?1",
                              {claims_.change_ids[index], Blob{encode_stored(change)}}));
    }
    return write_claim(database_, job_, view, false);
  }

  Database& database_;
  CatalogWriter writer_;
  JobId job_;
  Claims claims_;
  std::map<std::string, Ending> endings_;
  Settlement result_;
};

}  // namespace

Result<Settlement> settle_datasets(Store& store, JobId job, bool succeeded, bool restartable) {
  return Settler(store, job, BOOTH_TRY(read_claims(store.database(), job)))
      .settle(succeeded, restartable, store.home().catalog_folder());
}

}  // namespace booth
