#pragma once

#include "spool/catalog/datasets.h"

// What the scheduler and a job's steps tell each other about data sets. Free of SQLite. The spool
// holds NameView and DatasetChange encoded: see `stored_form` in rows.h before changing a field.
namespace booth {

/// A file in the catalogue's folder. It never changes once it is written.
struct Piece {
  std::string file;
  uint64_t bytes = 0;
  BOOTH_FIELDS(file, bytes)
};

inline constexpr std::string_view module_type = "module";
inline constexpr std::string_view file_type = "file";

/// A plain data set, or one generation.
struct Dataset {
  int64_t number = 0;  ///< Of its generation; 0 if it is plain, or not yet numbered.
  std::string type;    ///< An element type such as "f32", `module_type` or `file_type`.
  std::vector<uint64_t> shape;
  std::string extension;      ///< Of a file, such as ".csv".
  std::vector<Piece> pieces;  ///< One after another, its bytes. An array has no header.
  std::string stamp;          ///< Differs after every write.
  int64_t job = 0;            ///< That wrote it last; 0 for an import.
  std::string job_name;
  std::string step;
  int64_t written = 0;  ///< Milliseconds since 1970.
  BOOTH_FIELDS(number, type, shape, extension, pieces, stamp, job, job_name, step, written)

  bool is_array() const { return type != module_type && type != file_type; }
  uint64_t bytes() const;
  /// "f32[3, 4]", or "file (.csv) of 80 bytes".
  std::string description() const;
  /// "JOB00042", or "an import".
  std::string writer() const;
};

/// A data set as one job knows it.
struct Slot {
  Dataset dataset;
  std::optional<int> generation;  ///< What the job calls it.
  std::string obstacle;           ///< Why the job may neither read nor change it, if so.
  BOOTH_FIELDS(dataset, generation, obstacle)

  bool is_called(const DatasetReference& reference) const;
};

/// What a name stood for when the job started.
struct NameView {
  std::string name;
  bool exclusive = false;
  bool is_group = false;
  int64_t base = 0;  ///< The highest number that the group had given out.
  uint64_t generations = 0;
  std::vector<Slot> slots;           ///< Of a group, only the generations that the job names.
  std::string nearest;               ///< For a name that stands for nothing, one that is like it.
  std::vector<std::string> remarks;  ///< For the log of a restart.
  BOOTH_FIELDS(name, exclusive, is_group, base, generations, slots, nearest, remarks)

  /// For a message about something that is missing: what there is.
  std::string contents() const;
};

/// Refuses a group's name without a generation, and a plain data set's with one. The error has no
/// message number.
Status check_kind(const DatasetReference& reference, bool is_group, bool exists);

/// Something that a step wants done to the catalogue when its job ends.
struct DatasetChange {
  enum class Action : uint8_t {
    use,  ///< Changes no content, but may bring dispositions.
    create,
    replace,
    append,
    merge,  ///< Puts one piece in the place of several with the same bytes, if they are there.
    // What the end of a job makes of its changes, for a restart:
    appended,  ///< An append or a merge that has been stored.
    lost,      ///< A write that was neither stored nor kept.
  };
  std::string name;
  int added = 0;       ///< 1 for (+1); 0 for what existed, or is plain.
  int64_t number = 0;  ///< Of a generation that existed.
  Action action = Action::use;
  Dataset content;    ///< A write's, with one piece. Its step is always given.
  std::string basis;  ///< The stamp of what is replaced.
  std::vector<std::string> merged;
  Disposition normal = Disposition::unsaid;
  Disposition abnormal = Disposition::unsaid;
  std::optional<uint32_t> limit;
  BOOTH_FIELDS(name, added, number, action, content, basis, merged, normal, abnormal, limit)
};

/// The job's data sets as they stood when it first started, with what its ended steps have done.
struct CatalogView {
  std::vector<NameView> names;  ///< Sorted.
  std::vector<DatasetChange> changes;
  BOOTH_FIELDS(names, changes)
};

}  // namespace booth
