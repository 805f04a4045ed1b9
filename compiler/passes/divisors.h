#pragma once

namespace llvm {
class Function;
class Instruction;
}  // namespace llvm

// LLVM takes a divisor never to be zero, and deletes what says otherwise. So before it sees a
// function, each divisor is passed through a call that it cannot look into, which stays until a
// check takes its place.
namespace booth {

void hide_divisors(llvm::Function& function);

/// Removes the calls whose divisor has turned out not to be zero. Returns whether there were any.
bool reveal_safe_divisors(llvm::Function& function);

/// Whether this is one of those calls. Its value is its first operand.
bool is_hidden_divisor(const llvm::Instruction& instruction);

}  // namespace booth
