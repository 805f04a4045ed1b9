#include "compiler/targets/host_calls.h"

#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

namespace booth {

using namespace llvm;

namespace {

constexpr StringRef host_prefix = "__booth_host_";
constexpr StringRef estimate_name = "__booth_rsqrt_estimate";

// Only AVX-512's library asks for it. Every width gives the same bits, as the one-lane path needs.
Value* estimate(IRBuilder<>& builder, Value* vector) {
  const unsigned lanes = cast<FixedVectorType>(vector->getType())->getNumElements();
  constexpr std::array forms = {Intrinsic::x86_avx512_rsqrt14_ps_128,
                                Intrinsic::x86_avx512_rsqrt14_ps_256,
                                Intrinsic::x86_avx512_rsqrt14_ps_512};
  Value* all = Constant::getAllOnesValue(builder.getIntNTy(std::max(8U, lanes)));
  return builder.CreateIntrinsic(forms.at(Log2_32(lanes / 4)), {vector, vector, all});
}

}  // namespace

bool is_host_function(const Function& function) {
  return function.getName().starts_with(host_prefix) || function.getName() == estimate_name;
}

Value* vector_host_call(IRBuilder<>& builder, const CallInst& call, ArrayRef<Value*> arguments) {
  if (call.getCalledFunction()->getName() != estimate_name) return nullptr;
  return estimate(builder, arguments[0]);
}

void bind_host_calls(Module& module) {
  for (Function& function : make_early_inc_range(module)) {
    if (function.getName().starts_with(host_prefix)) {
      const std::string name = function.getName().drop_front(host_prefix.size()).str();
      if (GlobalValue* users_own = module.getNamedValue(name)) users_own->setName("user." + name);
      function.setName(name);
    } else if (function.getName() == estimate_name) {
      for (User* user : make_early_inc_range(function.users())) {
        auto* call = cast<CallInst>(user);
        IRBuilder<> builder(call);
        Value* all = estimate(builder, builder.CreateVectorSplat(4, call->getArgOperand(0)));
        call->replaceAllUsesWith(builder.CreateExtractElement(all, uint64_t{0}));
        call->eraseFromParent();
      }
    }
  }
}

}  // namespace booth
