#pragma once

#include "spool/query/outputs.h"
#include "spool/report/table.h"

namespace booth {

enum class OutputForm : uint8_t {
  text,  ///< Each output under a header line.
  raw,   ///< The bytes alone.
  json,
};

using TextSink = std::function<void(std::string_view)>;

/// Writes outputs as it reads them. One in which the filter leaves no line is left out. Returns how
/// many were written.
Result<size_t> write_outputs(Database& database, std::span<const OutputRecord> outputs,
                             const LineFilter& filter, OutputForm form, const Style& style,
                             const TextSink& write);

/// A line for each output, without its contents.
std::string output_list(std::span<const OutputRecord> outputs, OutputForm form, const Style& style);

}  // namespace booth
