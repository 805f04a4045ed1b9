#pragma once

#include <llvm/IR/IRBuilder.h>

#include <functional>
#include <set>

#include "compiler/passes/dialect.h"
#include "compiler/simt/gang.h"
#include "compiler/simt/shapes.h"

namespace booth {

/// The vectors of one row of a gang.
using Parts = llvm::SmallVector<llvm::Value*, 4>;

/// Which lanes are on, by row. Code only ever runs with at least one lane of the gang on.
using Mask = llvm::SmallVector<Parts, 1>;

/// One row of a value. A linear value has only a base, a varying one only parts, and a guessed one
/// both, with the outcome of its test.
struct RowValue {
  llvm::Value* base = nullptr;
  llvm::Value* holds = nullptr;
  Parts parts;
};

/// What the widener asks of the target, and tells the user.
struct WideningContext {
  VectorUnit unit;
  /// The vector form of a call to an undefined function, or null if it has none.
  std::function<llvm::Value*(llvm::IRBuilder<>&, const llvm::CallInst&,
                             llvm::ArrayRef<llvm::Value*>)>
      vector_call;
  /// Why lines are slow.
  std::set<std::pair<Place, std::string>> notes;
};

/// Lane `l` of a row points at `base + scale * offsets[l]`, with signed 32-bit offsets.
struct NarrowAddress {
  llvm::Value* base = nullptr;
  Parts offsets;
  uint64_t scale = 1;

  /// The address for one offset, or the addresses for a vector of them.
  llvm::Value* at(llvm::IRBuilder<>& ir, llvm::Value* offset) const {
    return ir.CreateGEP(llvm::ArrayType::get(ir.getInt8Ty(), scale), base, offset);
  }
};

/// Builds the code of one gang: holds what each value of the thread function has become.
class GangBuilder {
 public:
  GangBuilder(llvm::IRBuilder<>& builder, const Shapes& shapes, Gang gang,
              WideningContext& context);

  llvm::IRBuilder<>& ir;
  const Shapes& shapes;
  const Gang gang;
  WideningContext& context;
  /// That of the instruction being widened.
  Mask mask;
  /// Words with a bit for each lane of a warp: those that a warp operation named and went on
  /// without, and those that ran such an operation.
  llvm::AllocaInst* missed_lanes = nullptr;
  llvm::AllocaInst* hasty_lanes = nullptr;

  // Values of the thread function. A value that rows share is defined for row 0 only.
  unsigned rows_of(const llvm::Value* value) const { return shapes.rows_of(value); }
  void define(const llvm::Value* value, unsigned row, RowValue what);
  llvm::Value* base(llvm::Value* value, unsigned row) const;
  llvm::Value* holds(llvm::Value* value, unsigned row) const;
  Parts parts(llvm::Value* value, unsigned row);
  llvm::Value* part(llvm::Value* value, unsigned row, unsigned column);
  /// The row whose lane `l` holds `first + stride * l`.
  Parts stepping_parts(llvm::Value* first, int64_t stride);
  /// `value` plus `distance`, for an integer or a pointer.
  llvm::Value* advanced(llvm::Value* value, llvm::Value* distance);
  std::optional<NarrowAddress> narrow_address(llvm::Value* pointer, unsigned row, bool in_scratch);

  /// A vector; or an array, for a type that no vector holds.
  llvm::Type* part_type(llvm::Type* type) const;
  Parts each_column(llvm::function_ref<llvm::Value*(unsigned column)> make);

  // Masks.
  Mask full_mask() const;
  /// The lanes that want one row of `instruction`: those of every row, if rows share it.
  Parts mask_for(const llvm::Instruction& instruction, unsigned row);
  /// Whether those are sure to include a lane.
  bool never_idle(const llvm::Instruction& instruction, unsigned row) const;
  static bool is_full(const Parts& lanes);
  Parts both(const Parts& lanes, const Parts& condition);
  llvm::Value* any(const Parts& lanes);
  llvm::Value* all(const Parts& lanes);
  llvm::Value* any(const Mask& lanes);
  llvm::Value* all(const Mask& lanes);
  /// One bit for each lane, in an integer.
  llvm::Value* bits(const Parts& lanes);

  // Control.
  llvm::BasicBlock* new_block();
  llvm::AllocaInst* variable(llvm::Type* type);
  /// Runs `usually` if `condition` holds and `otherwise` if not, and merges what they give.
  Parts choose(llvm::Value* condition, llvm::function_ref<Parts()> usually,
               llvm::function_ref<Parts()> otherwise);
  void when(llvm::Value* condition, llvm::function_ref<void()> body, bool is_rare = false);

  /// A copy of `instruction` on other operands.
  llvm::Instruction* copy(const llvm::Instruction& instruction,
                          llvm::ArrayRef<llvm::Value*> operands);
  void note(const llvm::Instruction& instruction, std::string text);

 private:
  const RowValue* find(const llvm::Value* value, unsigned row) const;
  llvm::Value* stepping_part(llvm::Value* first, uint64_t stride, unsigned column);
  Parts merged_rows(const Mask& lanes, llvm::Instruction::BinaryOps operation);

  llvm::DenseMap<const llvm::Value*, llvm::SmallVector<RowValue, 1>> values_;
};

/// Whether `type` can be the element of a vector that lies in memory as an array would.
bool is_packed_element(const llvm::Type* type);

}  // namespace booth
