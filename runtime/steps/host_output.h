#pragma once

#include "runtime/steps/workspace.h"

namespace booth {

/// A pipe from a host program to one of the step's outputs.
class ProgramOutput {
 public:
  ProgramOutput(std::string_view dd, const Workspace& work) : dd_(dd), work_(work) {}

  /// Returns the end for the program.
  Result<Descriptor> open();
  /// To be polled; negative once every writer has gone.
  int descriptor() const { return pipe_.get(); }

  /// Reads once if `events`, from poll, say so, and hands on the lines that are complete. Returns
  /// the number of bytes read.
  size_t receive(short events);
  /// Hands on a last line that has no end.
  void finish();

  /// Whether the output takes no more. What still comes is dropped.
  bool is_refused() const { return is_refused_; }

  /// The last few thousand bytes.
  std::string& tail() { return tail_; }

 private:
  void take(std::string_view bytes);
  void hand_on(std::string_view text);

  std::string_view dd_;
  const Workspace& work_;
  Descriptor pipe_;
  std::string partial_;
  std::string tail_;
  bool is_widened_ = false;
  bool is_refused_ = false;
};

}  // namespace booth
