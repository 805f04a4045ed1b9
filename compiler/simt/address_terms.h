#pragma once

#include <llvm/ADT/APInt.h>

#include <map>
#include <optional>

namespace llvm {
class Instruction;
class Value;
}  // namespace llvm

namespace booth {

/// The address of an access as a constant plus multiples of values. It looks through the extension
/// of arithmetic that may not overflow, where LLVM's scalar evolution often cannot.
class AddressTerms {
 public:
  explicit AddressTerms(const llvm::Instruction& access);

  /// The bytes from `other` to this, if that is a constant.
  std::optional<llvm::APInt> distance_from(const AddressTerms& other) const;

 private:
  enum class Extension : uint8_t { none, sign, zero };
  void add(const llvm::Value* value, Extension extension, uint64_t scale, unsigned depth);

  std::map<std::pair<const llvm::Value*, Extension>, uint64_t> terms_;
  uint64_t constant_ = 0;
};

}  // namespace booth
