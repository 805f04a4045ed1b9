#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spool/base/result.h"

namespace booth {

enum class ExitStatus : uint8_t {
  success = 0,
  cannot_work = 1,
  wrong_command_line = 2,
  step_failed = 8,
  abend = 12,
  deck_error = 16,
};

/// How a command waits for jobs and reports them.
struct WaitArguments {
  std::string junit;
  bool json = false;
  bool quiet = false;
  bool detach = false;
};

struct DeckArguments {
  std::vector<std::string> decks;
  std::vector<std::string> settings;  ///< Each "NAME=VALUE".
  std::string device;
  bool hold = false;
  WaitArguments wait;
};

struct QueueArguments {
  std::vector<std::string> jobs;
  bool all = false;
  std::string from;
  WaitArguments wait;
};

enum class QueueChange : uint8_t { cancel, hold, release };

struct StatusArguments {
  std::string job;
  std::string junit;
  bool json = false;
};

struct SpoolArguments {
  std::string job;
  std::string since;
  bool all = false;
  std::vector<std::string> classes;
  std::string step;
  std::string dd;
  std::optional<std::string> grep;
  std::optional<int64_t> tail;
  bool list = false;
  bool raw = false;
  bool follow = false;
  bool json = false;
};

struct QueryArguments {
  std::string sql;
  bool json = false;
  bool csv = false;
};

// Each prints its own report. An Error means that booth itself could not work.
Result<ExitStatus> submit_command(const DeckArguments& arguments);
Result<ExitStatus> scan_command(const DeckArguments& arguments);
Result<ExitStatus> wait_command(const QueueArguments& arguments);
Result<ExitStatus> change_command(QueueChange change, const QueueArguments& arguments);
Result<ExitStatus> restart_command(const QueueArguments& arguments);
Result<ExitStatus> status_command(const StatusArguments& arguments);
Result<ExitStatus> spool_command(const SpoolArguments& arguments);
Result<ExitStatus> query_command(const QueryArguments& arguments);

/// Parses the command line and runs its command.
Result<ExitStatus> run_command_line(int count, const char* const* words);

/// Says what is wrong with the command line.
ExitStatus refuse(std::string_view mistake);

}  // namespace booth
