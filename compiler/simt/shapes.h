#pragma once

#include <llvm/IR/Instructions.h>

#include "compiler/simt/control_flow.h"
#include "compiler/simt/stride_rules.h"

namespace booth {

/// How a value differs among the threads of a gang that are running it.
struct Shape {
  enum Kind : uint8_t {
    unknown,  ///< Only during the analysis.
    linear,   ///< Along a row, lane `l` holds `base + stride * l`.
    guessed,  ///< Linear whenever a test at run time passes, which it usually will.
    varying,
  };
  Kind kind = unknown;
  int64_t stride = 0;
  unsigned zeros = 0;   ///< Low bits of the base that are known to be zero.
  bool by_row = false;  ///< Rows may differ from each other.

  bool has_base() const { return kind == linear || kind == guessed; }
  /// One value for each row.
  bool is_scalar() const { return kind == linear && stride == 0; }
  /// One value for the gang.
  bool is_uniform() const { return is_scalar() && !by_row; }
  bool operator==(const Shape&) const = default;
};

using BranchSet = llvm::SmallPtrSet<const llvm::BranchInst*, 4>;

/// The threads that an analysis speaks of.
struct ShapeScope {
  unsigned width = 1;
  unsigned rows = 1;
  /// They are a whole block, whose gangs run at different times and may load different values.
  bool whole_block = false;
  /// Branches to take as uniform, because the caller will check that they are.
  BranchSet assumed;
};

/// Marks a load whose memory another thread may write before the next barrier.
inline constexpr const char* unsettled_mark = "booth.unsettled";

/// A stride rule applied to an instruction.
struct AppliedRule : StrideRule {
  IntegerOperation operation;
  unsigned left = 0;  ///< Which operand is the rule's left one.
};

/// The shape of every value in a normalized thread function, and where its control diverges.
class Shapes {
 public:
  Shapes(const ControlFlow& flow, ShapeScope scope);

  Shape of(const llvm::Value* value) const;
  /// How many rows need their own copy of `value`. Every row does of an effect.
  unsigned rows_of(const llvm::Value* value) const {
    return value->getType()->isVoidTy() || of(value).by_row ? scope_.rows : 1;
  }
  const ControlFlow& flow() const { return flow_; }

  /// Threads of a gang may leave `block` by different edges.
  bool diverges(const llvm::BasicBlock* block) const { return divergent_.contains(block); }
  /// They may leave `loop` on different iterations, or by different exits.
  bool diverges(const llvm::Loop* loop) const { return divergent_loops_.contains(loop); }
  /// They may enter `block` by different edges, or at different times.
  bool is_join(const llvm::BasicBlock* block) const { return joins_.contains(block); }

  /// Whether a condition is made of comparisons of indices, and so changes its answer at only a
  /// few places along a row.
  bool is_coherent(const llvm::Value* condition, unsigned depth = 8) const;

  /// The rule that gives an integer instruction its stride, if one does.
  std::optional<AppliedRule> rule_for(const llvm::Instruction& instruction) const;
  /// Whether `value` is linear, and stays so when extended to 64 bits.
  bool extends_evenly(const llvm::Value* value, bool is_signed) const;

 private:
  Shape of_argument(const llvm::Argument& argument) const;
  Shape transfer(const llvm::Instruction& instruction) const;
  Shape of_phi(const llvm::PHINode& phi) const;
  Shape of_select(const llvm::SelectInst& select) const;
  Shape of_address(const llvm::GetElementPtrInst& address) const;
  Shape along_row(const llvm::Instruction& instruction) const;
  Sequence sequence_of(const llvm::Value* value) const;
  llvm::ConstantRange range_of(const llvm::Value* value, unsigned depth) const;
  bool never_wraps(const llvm::Value* value, bool is_signed) const;
  void spread_divergence(const llvm::Loop* scope, llvm::ArrayRef<llvm::BasicBlock*> targets);

  const ControlFlow& flow_;
  ShapeScope scope_;
  llvm::DenseMap<const llvm::Value*, Shape> shapes_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> divergent_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> joins_;
  llvm::SmallPtrSet<const llvm::Loop*, 4> divergent_loops_;
};

}  // namespace booth
