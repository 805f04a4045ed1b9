#pragma once

#include "spool/query/lines.h"
#include "spool/report/formats.h"
#include "spool/report/table.h"

namespace booth {

enum class OutputForm : uint8_t {
  text,  ///< Each output under a header line.
  raw,   ///< The bytes alone.
  json,
};

/// Writes outputs as it reads them. One in which the filter leaves no line is left out.
class OutputPrinter {
 public:
  OutputPrinter(Store& store, OutputForm form, const Style& style, TextSink write);

  /// Lines of the output that was printed last go on under the same header.
  Status print(const OutputRecord& output, const LineFilter& filter);
  void finish();

  bool has_printed() const { return latest_.has_value(); }

 private:
  void begin(const OutputRecord& output);
  void end_records();
  void print_lines(OutputLines lines);

  Store& store_;
  OutputForm form_;
  Style style_;
  TextSink write_;
  std::optional<std::pair<JobId, int64_t>> latest_;
  JsonArray outputs_;
  JsonArray records_;
};

/// A line for each output, without its contents. False if there are none.
Result<bool> write_output_list(Database& database, const JobSelection& jobs,
                               const OutputFilter& filter, OutputForm form, const Style& style,
                               const TextSink& write);

}  // namespace booth
