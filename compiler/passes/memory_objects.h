#pragma once

#include "compiler/module/requests.h"

namespace llvm {
class Argument;
class Function;
class Instruction;
class Value;
}  // namespace llvm

namespace booth {

/// The one buffer argument, variable or private array that `pointer` points into; null if that
/// cannot be told. All of dynamic shared memory is one object.
const llvm::Value* object_behind(const llvm::Value* pointer);

/// Whether `pointer` is known to point into shared or private memory, which one core owns.
bool is_block_memory(const llvm::Value* pointer);

/// Tells LLVM that accesses to different objects never overlap. Unlike `noalias` on an argument,
/// this says nothing about barriers and fences, across which other threads do write.
/// Needs each buffer argument to be a buffer of its own.
void separate_objects(llvm::Function& function);

/// Tells the same of an access made later, to memory that none of those touches.
void separate_from_the_rest(llvm::Instruction& access);

/// Whether two accesses have been told apart by one of the above.
bool touch_different_objects(const llvm::Instruction& a, const llvm::Instruction& b);

BufferUse use_of(const llvm::Argument& buffer);

}  // namespace booth
