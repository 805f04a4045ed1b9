#pragma once

#include "runtime/deck/launch.h"
#include "runtime/steps/argument_plan.h"
#include "runtime/steps/loop_buffers.h"

namespace booth {

/// A leaf of the plan, and its value.
struct BoundValue {
  const Leaf& leaf;
  const DataDescription* data = nullptr;  ///< Null for numbers and aliases.
  std::string description;                ///< "2.5", "f32[64]".
  bool is_bound = false;
  LoopInputs inputs;
  LoopInputs shape_inputs;

  // For what is described as a buffer.
  BufferName name;
  SharedContents contents;  ///< On entry to this launch, which takes them.
  SharedContents made;      ///< From the description, for a loop's later iterations.
  std::optional<ScalarType> type;
  Shape shape;
  std::optional<uint64_t> count;
  bool is_kept = false;
  bool is_kept_before = false;
};

/// A `run` step's arguments and globals, made to fit its kernel.
class Binding {
 public:
  Binding(const RunStep& action, const Step& step, const LoadModule& module,
          const Signature& kernel, ArgumentPlan plan, Workspace& work);
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;

  /// Gives everything its value for the next launch. In a loop, it keeps each that cannot have
  /// changed. Returns false if all is as before, but for what is carried or lent to a pointer.
  Result<bool> bind(StepReport& report);

  const ArgumentPlan& plan() const { return plan_; }
  std::span<BoundValue> values() { return values_; }   ///< One for each leaf.
  const LaunchShape& shape() const { return shape_; }  ///< With room for `__local` parameters.

  std::span<const std::byte> argument_block() const { return block_; }
  /// As much of a variable as the deck gives, unless it is described as a buffer.
  std::span<const std::byte> variable_bytes(size_t index) const { return variables_[index]; }

  /// Gives a pointer its address.
  void point(const Leaf& leaf, uint64_t address);

  /// In the order of the signature, and then the globals.
  std::vector<const BoundValue*> listed() const;

 private:
  Error explained(Error failure, const Leaf& leaf) const;
  Status bind_value(BoundValue& value, StepReport& report);
  Status bind_numbers(BoundValue& value);
  Status bind_shared(BoundValue& value);
  Status bind_buffer(BoundValue& value, StepReport& report);
  Status bind_shape();
  Result<bool> needs_work(LoopInputs& inputs, bool is_done);
  Result<SharedContents> contents_for(BoundValue& value, StepReport& report);
  Result<SharedContents> lent(BoundValue& value);
  Result<SharedContents> converted(SharedContents carried, const BoundValue& value);
  Result<SharedContents> make(BoundValue& value, StepReport& report);
  void set_count(BoundValue& value, uint64_t count);
  std::span<std::byte> place_of(const Leaf& leaf, size_t bytes);

  const RunStep& action_;
  const Step& step_;
  const LoadModule& module_;
  const Signature& kernel_;
  ArgumentPlan plan_;
  Workspace& work_;
  DataContext context_;
  std::vector<BoundValue> values_;
  std::vector<std::byte> block_;
  std::vector<std::vector<std::byte>> variables_;
  LaunchShape shape_;
  LoopInputs shape_inputs_;
  bool has_shape_ = false;
  bool lengths_changed_ = false;  ///< Since all was last bound, so any `len` may differ.
  bool is_new_ = false;
};

/// "grid 4x2, block 16x16", with the shared bytes if there are any.
std::string launch_text(const LaunchShape& shape);

}  // namespace booth
