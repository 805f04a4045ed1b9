#pragma once

#include <llvm/IR/IRBuilder.h>

#include <string>

namespace booth {

/// One call of an OpenCL C built-in, and a builder that stands before it. Clang declares built-ins
/// by name and type only, and there are tens of thousands, so each family is made by rule.
class OpenclCall : public llvm::IRBuilder<> {
 public:
  OpenclCall(llvm::CallInst& call, const llvm::Module& library);

  /// The call's result, or its last instruction if it has none. Null if it is not provided.
  llvm::Value* lower();

  const std::string& name() const { return name_; }

 private:
  using Value = llvm::Value;
  using Type = llvm::Type;

  Value* argument(unsigned index) const { return call_.getArgOperand(index); }
  bool is_unsigned() const { return llvm::StringRef("htjm").contains(first_scalar_); }
  bool writes_an_int() const {
    return name_ == "frexp" || name_ == "remquo" || name_ == "lgamma_r";
  }

  // opencl_values.cpp
  Value* library_call(llvm::StringRef name, llvm::ArrayRef<Value*> values);
  Value* scalar_function(llvm::ArrayRef<Value*> values, Type* result);
  Value* element_by_element(Type* result, llvm::function_ref<Value*(unsigned)> make);
  Value* element(Value* value, unsigned index);
  Value* function();
  Value* to_float(Value* value, bool from_unsigned, Type* result, llvm::StringRef suffixes);
  Value* to_integer(Value* value, llvm::StringRef destination);
  Value* convert(llvm::StringRef destination);
  Value* select();
  Value* any_or_all();
  Value* shuffle();

  // opencl_memory.cpp
  Value* vector_access(llvm::StringRef form, bool is_store);
  Value* atomic(llvm::StringRef operation);
  Value* atomic_compare_exchange();
  Value* copy_by_group();

  llvm::CallInst& call_;
  const llvm::Module& library_;
  std::string name_;
  // What IR types do not say of the first parameter, or of what it points at.
  char first_scalar_ = 0;  ///< As mangled: 'i' is int, 'j' unsigned, 'D' half.
  uint64_t first_length_ = 1;
};

}  // namespace booth
