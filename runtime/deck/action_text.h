#pragma once

#include <functional>

#include "runtime/deck/job.h"
#include "runtime/deck/outline.h"

// The keys of each verb, as the expanded deck has them.
namespace booth {

struct ActionText {
  Outline& out;
  /// Whether a nearer step would be taken for this one, so that its name needs a dot in front.
  std::function<bool(const std::string& step)> is_hidden;

  void write(const CompileStep& step) const;
  void write(const LinkStep& step) const;
  void write(const RunStep& step) const;
  void write(const ValidateStep& step) const;
  void write(const HostStep& step) const;
  void write(const CopyStep& step) const;
  /// A loop's `steps` go between these two.
  void write(const LoopStep& step) const;
  void write_end(const LoopStep& step) const;

 private:
  std::string step_text(const std::string& step) const;
  std::string buffer_text(const BufferName& name) const;
  void write_data(const DataDescription& data) const;
  void write_arguments(const std::vector<Argument>& arguments) const;
};

void write_number(Outline& out, Number value);

/// Nothing, if there are none.
void write_symbols(Outline& out, std::string_view key, const std::vector<Symbol>& symbols);

}  // namespace booth
