#pragma once

#include "spool/catalog/catalog_view.h"

namespace booth {

/// A slot, with what a job has done to it so far.
struct DraftSlot : Slot {
  bool existed = false;  ///< Whether it is in the catalogue.
  bool written = false;
  Disposition normal = Disposition::unsaid;  ///< The last that a step gave.
  Disposition abnormal = Disposition::unsaid;
};

/// What one name will stand for if a job's changes are all made. Steps read from a draft, and the
/// end of the job stores one, so both see the same.
struct Draft {
  explicit Draft(const NameView& view);

  /// Returns the index of the slot that it concerns. A change that does not fit, because another
  /// instance or job came first, leaves an obstacle there.
  size_t apply(const DatasetChange& change);

  std::string name;
  bool is_group = false;
  std::vector<DraftSlot> slots;
  std::optional<uint32_t> limit;
};

/// Whether the steps are in different instances of one call matrix, which cannot see each other.
bool are_side_by_side(std::string_view step, std::string_view other);

/// Whether `more` can go on the end of `dataset`, which the error calls `label`.
Status check_append(std::string_view label, const Dataset& dataset, const Dataset& more);

}  // namespace booth
