#include "compiler/tracer.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <random>

#include "compiler/reachability.h"
#include "compiler/replay.h"
#include "compiler/variant.h"
#include "support/harness_abi.h"

namespace simdgym {
namespace {

abi::ValueKind KindOf(const llvm::Type& type) {
  if (type.isFloatTy()) return abi::ValueKind::kFloat;
  if (type.isDoubleTy()) return abi::ValueKind::kDouble;
  if (type.isX86_FP80Ty()) return abi::ValueKind::kLongDouble;
  return abi::ValueKind::kInteger;
}

class Instrumenter {
 public:
  explicit Instrumenter(llvm::Module& module)
      : layout_(module.getDataLayout()),
        builder_(module.getContext()),
        store_(module.getOrInsertFunction("simdgym_trace_store", builder_.getVoidTy(),
                                          builder_.getPtrTy(), builder_.getInt64Ty(),
                                          builder_.getInt32Ty())),
        copy_(module.getOrInsertFunction("simdgym_trace_copy", builder_.getVoidTy(),
                                         builder_.getPtrTy(), builder_.getPtrTy(),
                                         builder_.getInt64Ty())),
        signature_(module.getOrInsertGlobal("simdgym_trace_signature", builder_.getInt64Ty())) {}

  void Instrument(llvm::Function& function) {
    for (llvm::Instruction* instruction :
         llvm::to_vector(llvm::make_pointer_range(llvm::instructions(function)))) {
      builder_.SetInsertPoint(instruction);
      Instrument(*instruction);
    }
    for (llvm::BasicBlock& block : function) {
      builder_.SetInsertPoint(block.getFirstInsertionPt());
      Sign(builder_.getInt64(random_()));
    }
  }

 private:
  void Instrument(llvm::Instruction& instruction) {
    if (llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction)) {
      Sign(builder_.CreatePtrToInt(address, builder_.getInt64Ty()));
    }
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
      llvm::Type* type = store->getValueOperand()->getType();
      auto* load = llvm::dyn_cast<llvm::LoadInst>(store->getValueOperand());
      if (load != nullptr && type->isIntegerTy()) {  // The optimizer copies small structs so.
        builder_.CreateCall(copy_, {store->getPointerOperand(), load->getPointerOperand(),
                                    builder_.getInt64(layout_.getTypeStoreSize(type))});
      } else {
        ReportStore(store->getPointerOperand(), type);
      }
    } else if (auto* memory = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
      llvm::Value* size = builder_.CreateZExt(memory->getLength(), builder_.getInt64Ty());
      Sign(size);
      if (auto* transfer = llvm::dyn_cast<llvm::MemTransferInst>(memory)) {
        builder_.CreateCall(copy_, {transfer->getRawDest(), transfer->getRawSource(), size});
      } else {
        ReportStore(memory->getRawDest(), size, abi::ValueKind::kInteger);
      }
    } else if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
      const llvm::Intrinsic::ID id = call->getIntrinsicID();
      if (id == llvm::Intrinsic::maxnum || id == llvm::Intrinsic::minnum) ChooseZero(*call);
    }
  }

  // Lets the harness say which of two zeros comes out.
  void ChooseZero(llvm::IntrinsicInst& call) {
    llvm::Value* first = call.getArgOperand(0);
    llvm::Value* second = call.getArgOperand(1);
    llvm::Value* zero = llvm::Constant::getNullValue(call.getType());
    llvm::Value* one = llvm::ConstantFP::get(call.getType(), 1);
    llvm::Value* first_is_negative = builder_.CreateFCmpOLT(
        builder_.CreateBinaryIntrinsic(llvm::Intrinsic::copysign, one, first), zero);
    llvm::Value* wants_negative = builder_.CreateIsNotNull(builder_.CreateLoad(
        builder_.getInt8Ty(),
        call.getModule()->getOrInsertGlobal("simdgym_trace_negative_zero", builder_.getInt8Ty())));
    llvm::Value* chosen = builder_.CreateSelect(
        wants_negative, builder_.CreateSelect(first_is_negative, first, second),
        builder_.CreateSelect(first_is_negative, second, first));
    llvm::Value* both_zero = builder_.CreateAnd(builder_.CreateFCmpOEQ(first, zero),
                                                builder_.CreateFCmpOEQ(second, zero));
    call.replaceAllUsesWith(
        builder_.CreateSelect(both_zero, chosen, builder_.Insert(call.clone())));
  }

  void ReportStore(llvm::Value* address, llvm::Type* type) {
    if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
      for (unsigned i = 0; i < record->getNumElements(); ++i) {
        ReportStore(builder_.CreateStructGEP(record, address, i), record->getElementType(i));
      }
      return;
    }
    const llvm::Type* element = type->isArrayTy() ? type->getArrayElementType() : type;
    ReportStore(address, builder_.getInt64(layout_.getTypeStoreSize(type).getKnownMinValue()),
                KindOf(*element->getScalarType()));
  }

  void ReportStore(llvm::Value* address, llvm::Value* size, abi::ValueKind kind) {
    builder_.CreateCall(store_, {address, size, builder_.getInt32(static_cast<uint32_t>(kind))});
  }

  void Sign(llvm::Value* value) {
    llvm::Value* sum = builder_.CreateLoad(builder_.getInt64Ty(), signature_);
    builder_.CreateStore(builder_.CreateAdd(sum, value), signature_);
  }

  const llvm::DataLayout& layout_;
  llvm::IRBuilder<> builder_;
  llvm::FunctionCallee store_;
  llvm::FunctionCallee copy_;
  llvm::Constant* signature_;
  std::mt19937_64 random_{1};  // NOLINT(*-random-generator-seed): only has to tell blocks apart
};

}  // namespace

absl::StatusOr<std::string> CompileTracer(const internal::Unit& unit) {
  ASSIGN_OR_RETURN(OpenUnit open, OpenUnit::Open(unit));
  llvm::Module& module = *open.module;
  KeepOnlyCallees(*open.kernel);
  BindToProgram(module, VariableNames(module));

  // A replay of its own, so that the store of the return value is traced too.
  llvm::Function& replay = AddReplay(*open.kernel, module);
  Instrumenter instrumenter(module);
  for (llvm::Function& function : module) instrumenter.Instrument(function);

  llvm::IRBuilder<> builder(module.getContext());
  auto* entry = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), false),
                                       llvm::GlobalValue::ExternalLinkage, kTracerSymbol, module);
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", entry));
  builder.CreateCall(&replay, {open.kernel, builder.getInt64(1)});
  builder.CreateRetVoid();
  return open.backend->EmitObject(module, Backend::Effort::kQuick);
}

}  // namespace simdgym
