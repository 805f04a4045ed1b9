#pragma once

#include <map>

#include "runtime/data/description.h"
#include "spool/catalog/draft.h"
#include "spool/catalog/pieces.h"

namespace booth {

/// A job's side of the catalogue: reads what its view shows, and stages what its steps write.
/// Verbs use it through deliver.h. `step` is the name of the step that asks.
class JobDatasets {
 public:
  JobDatasets() = default;
  JobDatasets(Path catalog_folder, int64_t job, CatalogView view);

  /// As things stood when the job started. A plain data set has no generations to ask about.
  Result<bool> exists(const DatasetReference& reference) const;

  /// What the step that has just run wants done. Later steps see it from now on.
  std::vector<DatasetChange> take_changes();
  /// Forgets it, for a step that will be tried again.
  void discard_changes();

  /// Whether the reference's status fits what there is.
  Status check(const DatasetReference& reference, const std::string& step);

  Result<Dataset> read(const DatasetReference& reference, const std::string& step);

  /// `content` gives the type, and the shape or the extension. Returns it as it was staged.
  Result<Dataset> write(const DatasetReference& reference, const std::string& step, Dataset content,
                        const ContentWriter& writer);

  /// A name in `folder` for a file that is removed when the step is over.
  Path temporary_file(const Path& folder, std::string_view name);

  const Path& folder() const { return folder_; }

 private:
  struct RemoveFile {
    void operator()(const Path* path) const;
  };

  const NameView* view_of(const std::string& name) const;
  Draft& draft_of(const NameView& view, const std::string& step);
  /// Null if there is none yet, which the status allows.
  Result<const DraftSlot*> find(const DatasetReference& reference, const std::string& step);
  Status merge_pieces(DatasetChange change, std::vector<Piece> pieces);
  void note(DatasetChange change);

  Path folder_;
  int64_t job_ = 0;
  CatalogView view_;
  size_t taken_ = 0;  ///< The view's changes from here on are the running step's.
  uint64_t serial_ = 1;
  std::map<std::string, Draft> drafts_;
  std::string drafted_for_;  ///< The instance whose steps see `drafts_`.
  std::vector<std::unique_ptr<const Path, RemoveFile>> temporaries_;
};

}  // namespace booth
