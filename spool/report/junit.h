#pragma once

#include "spool/store/job_selection.h"
#include "spool/store/store.h"

namespace booth {

/// Writes JUnit XML for the jobs as they stand, whole or not at all and in bounded memory: a suite
/// for each name, and a case for each job and for each instance of a call's matrix.
Status write_junit(Store& store, const JobSelection& selection, const Path& file);

/// One case in error, for when no job ran: last night's report must not stand for tonight's.
Status write_junit_error(std::string_view message, const Path& file);

/// Whether `write_junit` could write there. It makes the folder, and leaves the file as it is.
Status check_junit_path(const Path& file);

}  // namespace booth
