#include "spool/catalog/catalog_view.h"

#include "spool/base/text.h"
#include "spool/store/records.h"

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

}  // namespace booth
