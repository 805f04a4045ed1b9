#include "compiler/targets/host_calls.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

namespace booth {

using namespace llvm;

namespace {

constexpr StringRef host_prefix = "__booth_host_";
constexpr StringRef estimate_name = "__booth_rsqrt_estimate";

// Every width gives the same bits on one processor, so the one-lane path agrees with the rest.
Value* estimate(IRBuilder<>& builder, Value* vector, InstructionSet set) {
  const unsigned total = cast<FixedVectorType>(vector->getType())->getNumElements();
  const unsigned size = std::min(Log2_32(total / 4), static_cast<unsigned>(set));
  const unsigned lanes = 4 << size;
  constexpr std::array older = {Intrinsic::x86_sse_rsqrt_ps, Intrinsic::x86_avx_rsqrt_ps_256};
  constexpr std::array newer = {Intrinsic::x86_avx512_rsqrt14_ps_128,
                                Intrinsic::x86_avx512_rsqrt14_ps_256,
                                Intrinsic::x86_avx512_rsqrt14_ps_512};
  SmallVector<Value*> pieces;
  for (unsigned first = 0; first < total; first += lanes) {
    Value* piece = builder.CreateShuffleVector(vector, createSequentialMask(first, lanes, 0));
    Value* all = Constant::getAllOnesValue(builder.getIntNTy(std::max(8U, lanes)));
    pieces.push_back(set == InstructionSet::avx512
                         ? builder.CreateIntrinsic(newer[size], {piece, piece, all})
                         : builder.CreateIntrinsic(older[size], {piece}));
  }
  return concatenateVectors(builder, pieces);
}

}  // namespace

bool is_host_function(const Function& function) {
  return function.getName().starts_with(host_prefix) || function.getName() == estimate_name;
}

Value* vector_host_call(IRBuilder<>& builder, const CallInst& call, ArrayRef<Value*> arguments,
                        InstructionSet set) {
  if (call.getCalledFunction()->getName() != estimate_name) return nullptr;
  return estimate(builder, arguments[0], set);
}

void bind_host_calls(Module& module, InstructionSet set) {
  for (Function& function : make_early_inc_range(module)) {
    if (function.getName().starts_with(host_prefix)) {
      const std::string name = function.getName().drop_front(host_prefix.size()).str();
      if (GlobalValue* users_own = module.getNamedValue(name)) users_own->setName("user." + name);
      function.setName(name);
    } else if (function.getName() == estimate_name) {
      for (User* user : make_early_inc_range(function.users())) {
        auto* call = cast<CallInst>(user);
        IRBuilder<> builder(call);
        Value* all = estimate(builder, builder.CreateVectorSplat(4, call->getArgOperand(0)), set);
        call->replaceAllUsesWith(builder.CreateExtractElement(all, uint64_t{0}));
        call->eraseFromParent();
      }
    }
  }
}

}  // namespace booth
