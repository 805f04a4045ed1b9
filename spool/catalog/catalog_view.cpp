#include "spool/catalog/catalog_view.h"

#include "spool/base/text.h"
#include "spool/store/records.h"

#include "spool/base/suggestion.h"

namespace booth {

uint64_t Dataset::bytes() const {
  uint64_t total = 0;
  for (const Piece& piece : pieces) total += piece.bytes;
  return total;
}

std::string Dataset::description() const {
  if (!is_array()) {
    const std::string kind = extension.empty() ? type : fmt::format("{} ({})", type, extension);
    return fmt::format("{} of {}", kind, counted(bytes(), "byte"));
  }
  std::string extents;
  for (const uint64_t extent : shape) {
    extents += fmt::format("{}{}", extents.empty() ? "" : ", ", extent);
  }
  return fmt::format("{}[{}]", type, extents);
}

std::string Dataset::writer() const { return job == 0 ? "an import" : job_label(job); }

bool Slot::is_called(const DatasetReference& reference) const {
  if (reference.generation) return generation == reference.generation;
  return dataset.number == reference.number && (reference.number > 0 || !generation);
}

std::string NameView::contents() const {
  if (generations > 0 && !slots.empty()) {
    return fmt::format("the group has {}, and the latest is {}", counted(generations, "generation"),
                       dataset_label(name, slots[0].dataset.number));
  }
  if (is_group) return "the group has no generations";
  return fmt::format("the catalogue has no {}{}", name, as_clause(did_you_mean(nearest)));
}

Status check_kind(const DatasetReference& reference, bool is_group, bool exists) {
  if (is_group && !reference.names_generation()) {
    return error("{0} is a generation group: write {0}(0) for the latest, or {0}(+1) for a new one",
                 reference.name);
  }
  if (!is_group && exists && reference.names_generation()) {
    return error("{} is a plain data set, so there is no {}", reference.name, reference.text());
  }
  return {};
}

}  // namespace booth
