#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace booth {

struct Route {
  std::string pattern;               ///< As the shell's, with `*`, `?` and `[...]`.
  std::optional<char> output_class;  ///< Absent: the output keeps its class.
  std::string path;                  ///< A file that gets the text as well; absolute, or empty.
  bool discard = false;
};

/// The first route whose pattern matches the record's tag, if it has one, or "STEP.OUTPUT"; or
/// null. `step` is empty for the job's own outputs. Letter case is ignored.
const Route* find_route(std::span<const Route> routes, std::string_view step,
                        std::string_view output, std::string_view tag = {});

}  // namespace booth
