#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "compiler/module/requests.h"

namespace booth {

/// Stable: docs/kernels.md lists them.
enum class MessageNumber : uint16_t {
  source_error = 601,
  source_warning = 602,
  unreadable_source = 603,
  bad_option = 604,
  bad_parameter = 605,
  not_provided = 606,
  bad_print_argument = 607,
  duplicate_symbol = 611,
  undefined_symbol = 612,
  conflicting_symbol = 613,
  damaged_module = 614,
};

/// Lines and columns count from 1; 0 or an empty file is unknown.
struct SourcePlace {
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t width = 1;  ///< Of what to underline, in bytes.
};

/// "file:line:column", as far as known.
std::string to_string(const SourcePlace& place);

/// The diagnostics of one compile or link, as SYSPRINT shows them.
class Listing {
 public:
  /// Lets diagnostics in `file` quote their line. `text` must outlive the listing.
  void add_source(const std::string& file, std::string_view text) { sources_[file] = text; }

  void error(const SourcePlace& place, MessageNumber number, std::string_view text);
  void warning(const SourcePlace& place, std::string_view text);
  /// Adds to the diagnostic before it.
  void note(const SourcePlace& place, std::string_view text);

  bool failed() const { return failed_; }

  /// The reply for a failure, or for `module`, whose kernels end the listing.
  ModuleReply reply(std::optional<LoadModule> module = std::nullopt) const;

 private:
  std::string entry(const SourcePlace& place, std::string_view label, std::string_view text) const;
  void add(const std::string& entry, bool is_error);

  std::map<std::string, std::string_view> sources_;
  std::set<std::string> shown_;
  std::string text_;
  uint32_t warnings_ = 0;
  uint32_t errors_ = 0;
  uint32_t left_out_ = 0;
  bool showing_ = true;  ///< Whether the latest diagnostic was shown, so that its notes are.
  bool failed_ = false;
};

}  // namespace booth
