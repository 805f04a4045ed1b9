#pragma once

#include "spool/report/output_report.h"

namespace booth {

/// Prints what the jobs have written, then what they write as it is committed, until they have all
/// ended. `lines.tail` applies to the first part alone.
Status follow_outputs(Store& store, const JobSelection& jobs, const OutputFilter& outputs,
                      const LineFilter& lines, OutputPrinter& printer);

}  // namespace booth
