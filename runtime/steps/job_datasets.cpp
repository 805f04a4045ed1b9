#include "runtime/steps/job_datasets.h"

#include <unistd.h>

#include <algorithm>

#include "runtime/data/prefixed.h"
#include "spool/store/records.h"

namespace booth {
namespace {

using Action = DatasetChange::Action;

// Past this many, a data set's last pieces are merged while each is at most twice the size of those
// after it. So n appends leave O(log n) files and copy each byte O(log n) times.
constexpr size_t most_loose_pieces = 16;

DatasetChange change_for(const DatasetReference& reference, const DraftSlot* slot,
                         const std::string& step) {
  DatasetChange change{.name = reference.name,
                       .added = std::max(reference.generation.value_or(0), 0),
                       .content = {.step = step},
                       .normal = reference.normal,
                       .abnormal = reference.abnormal,
                       .limit = reference.limit};
  if (slot != nullptr) change.basis = slot->dataset.stamp;
  if (slot != nullptr && change.added == 0) change.number = slot->dataset.number;
  return change;
}

Action action_for(const DatasetReference& reference, bool exists) {
  // Instances that each begin a plain data set with `mod` all add to the one.
  if (reference.status == DatasetStatus::mod && (exists || !reference.generation)) {
    return Action::append;
  }
  return exists ? Action::replace : Action::create;
}

/// Frees its room. The name must stay until the job ends.
void empty_piece(const Path& folder, const Piece& piece) {
  std::ignore = truncate((folder / piece.file).c_str(), 0);
}

/// What an earlier iteration of a loop wrote, if the last change replaces it. A restart takes a
/// loop whole or not at all, so nothing can want it again.
const Piece* superseded_piece(std::span<const DatasetChange> changes) {
  const DatasetChange& last = changes.back();
  if (last.action != Action::replace) return nullptr;
  const Piece* found = nullptr;
  for (size_t index = changes.size() - 1; index-- > 0;) {
    const Dataset& earlier = changes[index].content;
    if (earlier.pieces.empty() || changes[index].name != last.name) continue;
    if (earlier.stamp == last.basis) found = earlier.pieces.data();
    // Only a loop brings the same step round again, and all since then is of that loop.
    if (earlier.job == last.content.job && earlier.step == last.content.step) return found;
  }
  return nullptr;
}

}  // namespace

void JobDatasets::RemoveFile::operator()(const Path* path) const {
  unlink(path->c_str());
  delete path;
}

JobDatasets::JobDatasets(Path catalog_folder, int64_t job, CatalogView view)
    : folder_(std::move(catalog_folder)),
      job_(job),
      view_(std::move(view)),
      taken_(view_.changes.size()) {}

const NameView* JobDatasets::view_of(const std::string& name) const {
  const auto found = std::ranges::lower_bound(view_.names, name, {}, &NameView::name);
  return found != view_.names.end() && found->name == name ? &*found : nullptr;
}

Result<bool> JobDatasets::exists(const DatasetReference& reference) const {
  const NameView* const view = view_of(reference.name);
  if (view == nullptr || reference.generation > 0) return false;
  if (view->is_group && !reference.names_generation()) return view->generations > 0;
  const Status fits = check_kind(reference, view->is_group, !view->slots.empty());
  if (!fits) return error("BTH0903E {}", fits.error().message);
  return std::ranges::any_of(view->slots, [&](const Slot& slot) {
    return slot.is_called(reference) && !slot.dataset.pieces.empty();
  });
}

std::vector<DatasetChange> JobDatasets::take_changes() {
  temporaries_.clear();
  const size_t first = std::exchange(taken_, view_.changes.size());
  for (size_t index = first; index < taken_; ++index) {
    const Piece* const stale = superseded_piece(std::span(view_.changes).first(index + 1));
    if (stale != nullptr) empty_piece(folder_, *stale);
  }
  return {view_.changes.begin() + first, view_.changes.end()};
}

void JobDatasets::discard_changes() {
  temporaries_.clear();
  drafts_.clear();
  for (; view_.changes.size() > taken_; view_.changes.pop_back()) {
    for (const Piece& piece : view_.changes.back().content.pieces) empty_piece(folder_, piece);
  }
}

Draft& JobDatasets::draft_of(const NameView& view, const std::string& step) {
  const std::string_view instance = std::string_view(step).substr(0, step.rfind(']') + 1);
  if (instance != drafted_for_) drafts_.clear();
  drafted_for_ = instance;
  const auto [found, is_new] = drafts_.try_emplace(view.name, view);
  if (!is_new) return found->second;
  for (const DatasetChange& change : view_.changes) {
    if (change.name == view.name && !are_side_by_side(change.content.step, step)) {
      found->second.apply(change);
    }
  }
  return found->second;
}

Result<const DraftSlot*> JobDatasets::find(const DatasetReference& reference,
                                           const std::string& step) {
  const NameView* const view = view_of(reference.name);
  if (view == nullptr) return error("BTH0901E the job has not claimed {}", reference.name);
  const Draft& draft = draft_of(*view, step);
  const Status fits = check_kind(reference, draft.is_group, !draft.slots.empty());
  if (!fits) return error("BTH0903E {}", fits.error().message);
  const DraftSlot* found = nullptr;
  for (const DraftSlot& slot : draft.slots) {
    if (!slot.is_called(reference)) continue;
    if (slot.generation > 0 && are_side_by_side(slot.dataset.step, step)) continue;
    if (!slot.obstacle.empty()) return Error{slot.obstacle};
    if (slot.dataset.pieces.empty()) continue;
    if (found != nullptr) {
      return error("BTH0908E {} is more than one generation: steps {} and {} each added their own",
                   reference.text(), found->dataset.step, slot.dataset.step);
    }
    found = &slot;
  }
  const bool fresh = reference.status == DatasetStatus::fresh;
  if (found != nullptr && fresh) {
    return error("BTH0902E {} is to be new, but {} has written it; {}", reference.text(),
                 found->written ? "step " + found->dataset.step : found->dataset.writer(),
                 reference.generation > 0
                     ? "`disp: shr` reads it, and a further generation needs a higher number"
                     : "`disp: old` replaces it, and `disp: mod` adds to it");
  }
  const bool makes = (fresh || reference.status == DatasetStatus::mod) &&
                     (!reference.names_generation() || reference.generation > 0);
  if (found != nullptr || makes) return found;
  return error(
      "BTH0901E {} does not exist: {}", reference.text(),
      reference.generation > 0 ? "no earlier step of this job has written it" : view->contents());
}

Status JobDatasets::check(const DatasetReference& reference, const std::string& step) {
  BOOTH_TRY(find(reference, step));
  return {};
}

void JobDatasets::note(DatasetChange change) {
  drafts_.at(change.name).apply(change);
  view_.changes.push_back(std::move(change));
}

Result<Dataset> JobDatasets::read(const DatasetReference& reference, const std::string& step) {
  DatasetReference existing = reference;
  existing.status = DatasetStatus::shr;
  const DraftSlot* const slot = BOOTH_TRY(find(existing, step));
  Dataset dataset = slot->dataset;
  // A restart must know what its earlier steps have read of a data set that it may change.
  if (view_of(reference.name)->exclusive) note(change_for(reference, slot, step));
  return dataset;
}

Status JobDatasets::merge_pieces(DatasetChange change, std::vector<Piece> pieces) {
  size_t first = pieces.size() - 1;
  for (uint64_t after = pieces[first].bytes; first > 0 && pieces[first - 1].bytes <= 2 * after;) {
    after += pieces[--first].bytes;
  }
  const auto run = std::span<const Piece>(pieces).subspan(first);
  if (run.size() < 2) return {};
  change.action = Action::merge;
  change.content.pieces = {
      BOOTH_TRY(write_piece(folder_, job_, serial_, pieces_writer(folder_, run)))};
  for (const Piece& piece : run) change.merged.push_back(piece.file);
  note(std::move(change));
  return {};
}

Result<Dataset> JobDatasets::write(const DatasetReference& reference, const std::string& step,
                                   Dataset content, const ContentWriter& writer) {
  if (reference.status == DatasetStatus::shr) {
    return error("BTH0902E {} cannot be written with `shr`", reference.text());
  }
  const DraftSlot* const slot = BOOTH_TRY(find(reference, step));
  DatasetChange change = change_for(reference, slot, step);
  change.action = action_for(reference, slot != nullptr);
  const auto failure = [&](const Error& cause) {
    return prefixed(cause, "BTH0906E cannot write {}", reference.text());
  };
  const Result<Piece> piece = write_piece(folder_, job_, serial_, writer);
  if (!piece) return failure(piece.error());
  content.pieces = {*piece};
  if (slot != nullptr && change.action == Action::append) {
    BOOTH_TRY(check_append(reference.text(), slot->dataset, content));
    // Instances would all merge the same pieces, so only the one with the job's first file does.
    const bool merges = drafted_for_.empty() || piece->file == piece_name(job_, 1);
    if (merges && slot->dataset.pieces.size() >= most_loose_pieces) {
      const Status merged = merge_pieces(change, slot->dataset.pieces);
      if (!merged) return failure(merged.error());
    }
  }
  content.stamp = piece->file;
  content.job = job_;
  content.step = step;
  content.written = wall_time_now().time_since_epoch().count();
  change.content = content;
  note(std::move(change));
  return content;
}

Path JobDatasets::temporary_file(const Path& folder, std::string_view name) {
  std::error_code reported_by_open;
  std::filesystem::create_directories(folder, reported_by_open);
  return *temporaries_.emplace_back(
      new Path(folder / fmt::format("{}-{}", temporaries_.size() + 1, name)));
}

}  // namespace booth
