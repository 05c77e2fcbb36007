#include "compiler/rewrites/accesses.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <array>
#include <bit>

namespace simdgym {
namespace {

using Accesses = std::vector<MemoryAccess>;
using llvm::Value;

// A library function's use of one pointer argument.
struct LibraryUse {
  llvm::StringLiteral function;
  unsigned pointer;
  bool writes;
  // The argument that holds the size, or minus the size.
  int size;
};

// clang-format off
constexpr std::array<LibraryUse, 20> kLibraryUses = {{
    {"memcpy", 1, false, 2}, {"memcpy", 0, true, 2},
    {"memmove", 1, false, 2}, {"memmove", 0, true, 2},
    {"memset", 0, true, 2}, {"memchr", 0, false, 2},
    {"memcmp", 0, false, 2}, {"memcmp", 1, false, 2},
    {"bcmp", 0, false, 2}, {"bcmp", 1, false, 2},
    {"sincos", 1, true, -8}, {"sincos", 2, true, -8},
    {"sincosf", 1, true, -4}, {"sincosf", 2, true, -4},
    {"frexp", 1, true, -4}, {"frexpf", 1, true, -4},
    {"modf", 1, true, -8}, {"modff", 1, true, -4},
    // For std::unordered_map.
    {"_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm", 0, true, -16},
    {"_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm", 0, true, -16},
}};
// clang-format on

// The harness replaces these by its own.
bool ManagesHeap(llvm::StringRef function) {
  return llvm::is_contained(
             {"malloc", "calloc", "realloc", "aligned_alloc", "memalign", "posix_memalign", "free"},
             function) ||
         llvm::is_contained({"_Znwm", "_Znam"}, function.take_front(5)) ||
         llvm::is_contained({"_ZdlPv", "_ZdaPv"}, function.take_front(6));
}

abi::Access FactsOf(llvm::Type* type, llvm::Align alignment, bool writes) {
  const llvm::Type* element = type == nullptr ? nullptr : type->getScalarType();
  abi::Access facts{};
  facts.alignment_log = llvm::Log2(alignment);
  facts.writes = writes;
  const auto of = [&](abi::Type kind, unsigned bytes) {
    facts.type = kind;
    facts.element_bytes = bytes;
    return facts;
  };
  if (element == nullptr) return of(abi::Type::kBytes, 1);
  if (element->isFloatTy()) return of(abi::Type::kFloat, sizeof(float));
  if (element->isDoubleTy()) return of(abi::Type::kDouble, sizeof(double));
  if (element->isX86_FP80Ty()) return of(abi::Type::kLongDouble, sizeof(long double));
  if (element->isPointerTy()) return of(abi::Type::kPointer, sizeof(void*));
  if (type->isIntegerTy(1)) return of(abi::Type::kBool, 1);
  const unsigned bits = element->isIntegerTy() ? element->getIntegerBitWidth() : 0;
  return llvm::is_contained({8U, 16U, 32U, 64U}, bits) ? of(abi::Type::kInteger, bits / 8)
                                                       : of(abi::Type::kBytes, 1);
}

class Reader {
 public:
  explicit Reader(llvm::IRBuilder<>& builder)
      : builder_(builder), layout_(builder.GetInsertBlock()->getDataLayout()) {}

  MemoryAccess Whole(Value* address, llvm::Type* type, llvm::Align alignment, bool writes) const {
    const uint64_t bytes =
        type->isX86_FP80Ty() ? sizeof(long double) : layout_.getTypeStoreSize(type);
    return {address, builder_.getInt64(bytes), address, FactsOf(type, alignment, writes)};
  }

  MemoryAccess Block(Value* address, Value* size, bool writes) const {
    return {address, builder_.CreateZExtOrTrunc(size, builder_.getInt64Ty()), address,
            FactsOf(nullptr, {}, writes)};
  }

  std::optional<Accesses> OfIntrinsic(llvm::IntrinsicInst& call) const {
    const llvm::StringRef name = call.getCalledFunction()->getName();
    if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&call)) {
      Accesses accesses;
      if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(block))
        accesses.push_back(Block(copy->getRawSource(), block->getLength(), false));
      accesses.push_back(Block(block->getRawDest(), block->getLength(), true));
      return accesses;
    }
    if (name.starts_with("llvm.masked.")) return OfMasked(call, name);
    if (name.starts_with("llvm.x86.")) return OfX86(call, name);
    if (call.getIntrinsicID() == llvm::Intrinsic::stackrestore) {
      llvm::SmallVector<const Value*> saved;
      llvm::getUnderlyingObjects(call.getArgOperand(0), saved);
      return NoneIf(llvm::all_of(saved, [](const Value* value) {
        const auto* save = llvm::dyn_cast<llvm::IntrinsicInst>(value);
        return save != nullptr && save->getIntrinsicID() == llvm::Intrinsic::stacksave;
      }));
    }
    const auto is_any = [&](std::initializer_list<llvm::StringRef> starts) {
      return llvm::any_of(starts, [&](llvm::StringRef start) { return name.starts_with(start); });
    };
    return NoneIf(call.isAssumeLikeIntrinsic() || IsArithmetic(call) ||
                  is_any({"llvm.prefetch", "llvm.stacksave", "llvm.ptrmask", "llvm.trap",
                          "llvm.ubsantrap", "llvm.launder.", "llvm.strip.", "llvm.get.rounding",
                          "llvm.set.rounding", "llvm.experimental.constrained."}));
  }

  std::optional<Accesses> OfLibrary(llvm::CallBase& call, llvm::StringRef name) const {
    Accesses accesses;
    for (const auto& [function, pointer, writes, size] : kLibraryUses) {
      if (function != name) continue;
      // A source may declare it with any parameters.
      if (call.arg_size() <= std::max<unsigned>(pointer, std::max(size, 0)) ||
          !call.getArgOperand(pointer)->getType()->isPointerTy() ||
          (size > 0 && !call.getArgOperand(size)->getType()->isIntegerTy(64)) ||
          llvm::any_of(call.args(), [&](const llvm::Use& argument) {
            return argument->getType()->isFloatingPointTy() !=
                       (size < 0 && pointer > 0 && &argument == call.arg_begin()) ||
                   argument->getType()->isVectorTy() ||
                   call.isByValArgument(argument.getOperandNo());
          }))
        return std::nullopt;
      accesses.push_back(Block(call.getArgOperand(pointer),
                               size > 0 ? call.getArgOperand(size) : builder_.getInt64(-size),
                               writes));
    }
    if (!accesses.empty()) return accesses;
    const bool starts_with_pointer = call.arg_size() > 0 && !call.isByValArgument(0) &&
                                     call.getArgOperand(0)->getType()->isPointerTy();
    if (name == "strlen" && starts_with_pointer) {
      Value* length = builder_.CreateCall(
          llvm::FunctionType::get(builder_.getInt64Ty(), {builder_.getPtrTy()}, false),
          call.getCalledOperand(), {call.getArgOperand(0)});
      return Accesses{{call.getArgOperand(0), builder_.CreateAdd(length, builder_.getInt64(1)),
                       call.getArgOperand(0), FactsOf(builder_.getInt8Ty(), {}, false)}};
    }
    if (name == "posix_memalign" || name.starts_with("__cxa_guard_")) {
      if (!starts_with_pointer) return std::nullopt;
      return Accesses{Whole(call.getArgOperand(0), builder_.getPtrTy(), {}, true)};
    }
    return NoneIf(ManagesHeap(name) || !HasPointer(call));
  }

 private:
  static std::optional<Accesses> NoneIf(bool is_known) {
    return is_known ? std::optional(Accesses()) : std::nullopt;
  }

  static bool HasPointer(const llvm::CallBase& call) {
    const auto is_pointer = [](const Value* value) {
      return value->getType()->isPtrOrPtrVectorTy();
    };
    return is_pointer(&call) || llvm::any_of(call.args(), is_pointer);
  }

  // By the declaration's attributes, which LLVM sets, and not by the call's.
  static bool IsArithmetic(const llvm::IntrinsicInst& call) {
    return call.getCalledFunction()->doesNotAccessMemory() && !HasPointer(call) &&
           call.arg_size() > 0;
  }

  static unsigned LanesOf(const Value* vector) {
    return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
  }

  // x86's older masks are the signs of a vector's elements.
  Value* AsBits(Value* mask) const {
    auto* type = llvm::cast<llvm::VectorType>(mask->getType());
    if (type->getElementType()->isIntegerTy(1)) return mask;
    return builder_.CreateIsNeg(builder_.CreateBitCast(mask, llvm::VectorType::getInteger(type)));
  }

  // From the first lane that is on to the last.
  Accesses Contiguous(Value* address, Value* mask, llvm::Type* element, bool writes,
                      bool is_packed) const {
    Value* bits = builder_.CreateBitCast(AsBits(mask), builder_.getIntNTy(LanesOf(mask)));
    const auto count = [&](llvm::Intrinsic::ID id) {
      Value* lanes = id == llvm::Intrinsic::ctpop
                         ? builder_.CreateUnaryIntrinsic(id, bits)
                         : builder_.CreateBinaryIntrinsic(id, bits, builder_.getFalse());
      return builder_.CreateZExtOrTrunc(lanes, builder_.getInt64Ty());
    };
    Value* first = is_packed ? builder_.getInt64(0) : count(llvm::Intrinsic::cttz);
    Value* end = is_packed ? count(llvm::Intrinsic::ctpop)
                           : builder_.CreateSub(builder_.getInt64(LanesOf(mask)),
                                                count(llvm::Intrinsic::ctlz));
    Value* lanes = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, end, first);
    return {{builder_.CreateGEP(element, address, first),
             builder_.CreateMul(lanes, builder_.getInt64(layout_.getTypeAllocSize(element))),
             address, FactsOf(element, {}, writes)}};
  }

  Accesses Scattered(Value* addresses, Value* origin, Value* mask, Value* data, bool writes) const {
    mask = AsBits(mask);
    llvm::Type* element = data->getType()->getScalarType();
    Accesses accesses;
    for (unsigned lane = 0; lane < std::min(LanesOf(addresses), LanesOf(data)); ++lane) {
      MemoryAccess access =
          Whole(builder_.CreateExtractElement(addresses, lane), element, {}, writes);
      access.size = builder_.CreateSelect(builder_.CreateExtractElement(mask, lane), access.size,
                                          builder_.getInt64(0));
      if (origin != nullptr) access.origin = origin;
      accesses.push_back(access);
    }
    return accesses;
  }

  std::optional<Accesses> OfMasked(llvm::IntrinsicInst& call, llvm::StringRef name) const {
    const bool writes = call.getType()->isVoidTy();
    Value* data = writes ? call.getArgOperand(0) : &call;
    Value* address = call.getArgOperand(writes ? 1 : 0);
    Value* mask = call.getArgOperand(call.arg_size() - (writes ? 1 : 2));
    if (address->getType()->isVectorTy()) return Scattered(address, nullptr, mask, data, writes);
    return Contiguous(address, mask, data->getType()->getScalarType(), writes,
                      name.contains("expandload") || name.contains("compressstore"));
  }

  std::optional<Accesses> OfX86(llvm::IntrinsicInst& call, llvm::StringRef name) const {
    const auto argument = [&](unsigned index) { return call.getArgOperand(index); };
    if (name.contains(".maskload.") || name.contains(".maskstore.")) {
      return Contiguous(argument(0), argument(1), argument(1)->getType()->getScalarType(),
                        name.contains("store"), /*is_packed=*/false);
    }
    const bool scatters = name.contains("avx512.mask.scatter");
    if (scatters || name.contains("avx2.gather.") || name.contains("avx512.mask.gather")) {
      Value* base = argument(scatters ? 0 : 1);
      Value* indices = builder_.CreateSExt(
          argument(2), llvm::FixedVectorType::get(builder_.getInt64Ty(), LanesOf(argument(2))));
      llvm::Type* step = llvm::ArrayType::get(
          builder_.getInt8Ty(), llvm::cast<llvm::ConstantInt>(argument(4))->getZExtValue());
      return Scattered(builder_.CreateGEP(step, base, indices), base, argument(scatters ? 1 : 3),
                       scatters ? argument(3) : &call, scatters);
    }
    if (name.contains(".ldu.dq")) return Accesses{Whole(argument(0), call.getType(), {}, false)};
    if (name.ends_with("mxcsr"))
      return Accesses{Whole(argument(0), builder_.getInt32Ty(), {}, name.contains("stmxcsr"))};
    return NoneIf(IsArithmetic(call) || name.ends_with("fence") || name.contains(".vzero"));
  }

  llvm::IRBuilder<>& builder_;
  const llvm::DataLayout& layout_;
};

std::optional<Accesses> AccessesOfCall(llvm::CallBase& call, const Reader& reader) {
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr) return std::nullopt;
  if (auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&call))
    return reader.OfIntrinsic(*intrinsic);
  if (callee->isDeclaration()) return reader.OfLibrary(call, callee->getName());
  Accesses accesses;
  for (unsigned index = 0; index < call.arg_size(); ++index) {
    if (call.isByValArgument(index))
      accesses.push_back(
          reader.Whole(call.getArgOperand(index), call.getParamByValType(index), {}, false));
  }
  return accesses;
}

}  // namespace

std::optional<Accesses> AccessesOf(llvm::Instruction& instruction, llvm::IRBuilder<>& builder) {
  // Those reach the thread's own data.
  if (llvm::any_of(instruction.operand_values(), [](const Value* operand) {
        return operand->getType()->isPtrOrPtrVectorTy() &&
               operand->getType()->getPointerAddressSpace() != 0;
      }))
    return std::nullopt;
  const Reader reader(builder);
  if (Value* address = llvm::getLoadStorePointerOperand(&instruction)) {
    MemoryAccess access = reader.Whole(address, llvm::getLoadStoreType(&instruction),
                                       llvm::getLoadStoreAlignment(&instruction),
                                       llvm::isa<llvm::StoreInst>(instruction));
    const llvm::MDNode* range = instruction.getMetadata(llvm::LLVMContext::MD_range);
    if (range != nullptr && access.facts.element_bytes == 1 &&
        llvm::getConstantRangeFromMetadata(*range).getUnsignedMax() == 1)
      access.facts.type = abi::Type::kBool;
    return Accesses{access};
  }
  if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) {
    llvm::Type* type = instruction.getOperand(1)->getType();
    return Accesses{reader.Whole(instruction.getOperand(0), type, {}, false),
                    reader.Whole(instruction.getOperand(0), type, {}, true)};
  }
  if (auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction))
    return AccessesOfCall(*call, reader);
  if (instruction.mayReadOrWriteMemory() && !llvm::isa<llvm::FenceInst>(instruction))
    return std::nullopt;
  return Accesses();
}

bool HasKnownAccesses(llvm::StringRef function) {
  return function == "strlen" || function.starts_with("__cxa_guard_") || ManagesHeap(function) ||
         std::ranges::count(kLibraryUses, function, &LibraryUse::function) > 0;
}

void ReportAccess(llvm::StringRef hook, uint32_t site, const MemoryAccess& access,
                  const llvm::DominatorTree& dominators, llvm::IRBuilder<>& builder) {
  llvm::SmallVector<const Value*> objects;
  llvm::getUnderlyingObjects(access.origin, objects, nullptr, /*MaxLookup=*/0);
  Value* base = llvm::ConstantPointerNull::get(builder.getPtrTy());
  if (objects.size() == 1 && objects[0]->getType() == base->getType() &&
      dominators.dominates(objects[0], &*builder.GetInsertPoint()))
    base = const_cast<Value*>(objects[0]);
  uint64_t base_bytes = 0;
  if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(base))
    base_bytes = BytesOf(*variable);
  if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(base)) {
    const auto bytes = local->getAllocationSize(local->getDataLayout());
    base_bytes = bytes ? bytes->getFixedValue() : 0;
  }
  CallHook(builder, hook,
           {builder.getInt32(site), builder.getInt32(std::bit_cast<uint32_t>(access.facts)),
            access.address, access.size, base, builder.getInt64(base_bytes)});
}

llvm::CallInst* CallHook(llvm::IRBuilder<>& builder, llvm::StringRef name,
                         llvm::ArrayRef<Value*> arguments, llvm::Type* result) {
  const auto types = llvm::map_to_vector(arguments, std::mem_fn(&Value::getType));
  auto* type =
      llvm::FunctionType::get(result != nullptr ? result : builder.getVoidTy(), types, false);
  return builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, type),
                            arguments);
}

uint64_t BytesOf(const llvm::GlobalVariable& variable) {
  llvm::Type* type = variable.getValueType();
  return type->isSized() ? variable.getDataLayout().getTypeAllocSize(type).getFixedValue() : 0;
}

}  // namespace simdgym
