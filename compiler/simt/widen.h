#pragma once

#include "compiler/simt/gang_builder.h"

// Widening turns one thread's code into a gang's. Each family of instructions has its own file.
namespace booth {

struct RecordRun;

/// Why a normalized thread function cannot be widened, if it cannot.
std::optional<std::string> obstacle_to_widening(const ControlFlow& flow, const Shapes& shapes);

/// Emits the whole function for a gang whose arguments `gang` has been given. Where one of the
/// branches that the shapes assume uniform is not, the code goes to `bail_out`.
void widen_function(GangBuilder& gang, const ControlFlow& flow, llvm::BasicBlock* bail_out);

// Each of these emits one row of an instruction under `gang.mask`.
RowValue widen_arithmetic(GangBuilder& gang, llvm::Instruction& instruction, unsigned row);
RowValue widen_load(GangBuilder& gang, llvm::LoadInst& load, unsigned row);
void widen_store(GangBuilder& gang, llvm::StoreInst& store, unsigned row);
Parts widen_atomic(GangBuilder& gang, llvm::Instruction& atomic, unsigned row);

/// A load or store whose lanes may point anywhere. A store gives no parts.
Parts widen_scattered(GangBuilder& gang, llvm::Instruction& access, unsigned row);

/// These emit and define every row.
void widen_prefetch(GangBuilder& gang, llvm::Instruction& prefetch);
void widen_records(GangBuilder& gang, const RecordRun& run);
/// The gang must be a warp.
void widen_warp_operation(GangBuilder& gang, llvm::CallInst& call);

enum class Lanes : uint8_t { each, first };

/// Runs `body` for each of `lanes` in turn, on that lane's operands of `instruction`, and collects
/// what it gives. The default body is the instruction itself.
using LaneBody = llvm::function_ref<llvm::Value*(llvm::ArrayRef<llvm::Value*> operands)>;
Parts lane_by_lane(GangBuilder& gang, llvm::Instruction& instruction, unsigned row,
                   const Parts& lanes, LaneBody body = {}, Lanes which = Lanes::each);

enum class AccessPattern : uint8_t { uniform, contiguous, reversed, strided, scattered };

/// How a row's lanes address a load or store; for a guessed address, if the guess holds.
AccessPattern pattern_of(const llvm::Instruction& access, const Shapes& shapes);

/// Whether a loop diverges only as `for (i = t; i < n; i += step)` does, on its last trips. It then
/// gets a second copy, which runs with no mask until the first lane leaves.
bool keeps_lanes_until_the_end(const llvm::Loop& loop, const Shapes& shapes);

}  // namespace booth
