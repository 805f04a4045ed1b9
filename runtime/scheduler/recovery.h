#pragma once

#include "runtime/scheduler/books.h"

// What a scheduler does about the one before it. Each is harmless if it is cut off and done again.
namespace booth {

/// Ends every process that the last scheduler's initiators left, then commits what their journals
/// hold beyond the spool, and removes them.
Status replay_journals(Books& books);

/// Ends with S2F3 the jobs of a submission that cannot go on, because its file is lost. `why` is
/// empty for one that an earlier release ran, which had no file.
Status end_lost_submission(Books& books, SubmissionId submission, std::string_view why);

/// Removes files that nothing refers to any more. Call it straight after a commit.
Status remove_leftovers(Books& books);

}  // namespace booth
