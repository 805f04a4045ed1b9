#pragma once

#include "compiler/module/requests.h"

namespace llvm {
class Argument;
class Function;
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

BufferUse use_of(const llvm::Argument& buffer);

}  // namespace booth
