#pragma once

#include "compiler/simt/gang_builder.h"

namespace booth {

/// A row of values on the stack, where a lane can be picked at run time.
class LaneArray {
 public:
  /// LLVM turns a read at a constant lane into an extraction from a register, which takes two or
  /// three operations to a load's one. `in_memory` stops it.
  enum Placement : uint8_t { anywhere, in_memory };

  LaneArray(GangBuilder& gang, llvm::Type* type);
  LaneArray(GangBuilder& gang, const Parts& parts, Placement placement = anywhere);

  llvm::Value* get(llvm::Value* lane) const;
  void set(llvm::Value* lane, llvm::Value* value) const;
  Parts parts() const;

 private:
  llvm::Value* address(llvm::Value* lane) const;
  llvm::Value* column_address(unsigned column) const;

  GangBuilder& gang_;
  llvm::Type* type_;
  llvm::Type* stored_;
  llvm::AllocaInst* memory_ = nullptr;
  Placement placement_ = anywhere;
};

/// Gives one lane, a 64-bit number, of an operand of `user`.
using LaneReader = std::function<llvm::Value*(llvm::Value* lane)>;
LaneReader lane_reader(GangBuilder& gang, const llvm::Instruction& user, llvm::Value* value,
                       unsigned row, LaneArray::Placement placement = LaneArray::anywhere);

}  // namespace booth
