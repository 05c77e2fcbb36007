#include "inputs/slots.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

namespace simdgym::inputs {
namespace {

// Anything but a number or a pointer, or a vector of them, is just bytes.
Slot SlotFor(llvm::Type* type, const llvm::DataLayout& layout) {
  llvm::Type* element = type->getScalarType();
  const auto bytes = static_cast<int>(layout.getTypeStoreSize(element));
  if (element->isPointerTy()) return {Slot::Kind::kPointer, bytes};
  if (element->isFloatingPointTy() && bytes >= 4) return {Slot::Kind::kFloat, bytes};
  return {Slot::Kind::kInteger, element->isIntegerTy() && bytes <= 8 ? bytes : 1};
}

}  // namespace

SlotMap::SlotMap(llvm::Function& function) : layout_(function.getDataLayout()) {
  std::vector<llvm::Instruction*> accesses;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (instruction.getType()->isPointerTy()) NodeOf(&instruction);
    if (llvm::getLoadStorePointerOperand(&instruction) == nullptr) continue;
    accesses.push_back(&instruction);
    auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    if (store != nullptr && store->getValueOperand()->getType()->isPointerTy()) {
      const int pointee = Child(NodeOf(store->getPointerOperand()), kPointee);
      Unify(pointee, NodeOf(store->getValueOperand()));
    }
  }
  for (llvm::Instruction* access : accesses) {
    const int index = SlotOf(*access);
    Slot& slot = slots_[index];
    slot.is_bool |= llvm::getLoadStoreType(access)->isIntegerTy(1) ||
                    (slot.bytes == 1 && access->hasMetadata(llvm::LLVMContext::MD_range));
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(access)) {
      slot.stored.push_back(store->getValueOperand());
    }
  }
}

int SlotMap::SlotOf(const llvm::Instruction& access) {
  return SlotAt(llvm::getLoadStorePointerOperand(&access),
                SlotFor(llvm::getLoadStoreType(const_cast<llvm::Instruction*>(&access)), layout_));
}

int SlotMap::SlotOfBytesAt(const llvm::Value* pointer) {
  // The commonest bytes of a rule's values make a normal float too.
  return SlotAt(pointer, {.kind = Slot::Kind::kInteger, .bytes = 1, .is_array = true});
}

int SlotMap::SlotAt(const llvm::Value* pointer, Slot slot) {
  const auto [found, is_new] = slot_of_place_.try_emplace(
      {Root(NodeOf(pointer)), slot.kind, slot.bytes}, static_cast<int>(slots_.size()));
  if (is_new) slots_.push_back(std::move(slot));
  return found->second;
}

int SlotMap::NewNode() {
  nodes_.push_back({static_cast<int>(nodes_.size())});
  return nodes_.back().parent;
}

int SlotMap::Root(int node) {
  while (nodes_[node].parent != node) node = nodes_[node].parent;
  return node;
}

int SlotMap::Child(int node, int64_t offset) {
  if (offset == 0) return node;  // The IR does not tell a struct from its first member.
  node = Root(node);
  if (!nodes_[node].children.contains(offset)) {
    const int child = NewNode();
    nodes_[node].children[offset] = child;
  }
  return nodes_[node].children[offset];
}

void SlotMap::Unify(int a, int b) {
  a = Root(a);
  b = Root(b);
  if (a == b) return;
  nodes_[b].parent = a;
  for (const auto& [offset, child] : std::exchange(nodes_[b].children, {})) {
    const auto [existing, is_new] = nodes_[Root(a)].children.try_emplace(offset, child);
    if (!is_new) Unify(existing->second, child);
  }
}

int SlotMap::NodeOf(const llvm::Value* pointer) {
  if (llvm::isa<llvm::ConstantData>(pointer)) return NewNode();
  if (const auto found = node_of_pointer_.find(pointer); found != node_of_pointer_.end()) {
    return found->second;
  }
  const int node = node_of_pointer_[pointer] = NewNode();
  if (const auto* address = llvm::dyn_cast<llvm::GEPOperator>(pointer)) {
    Unify(MemberOf(*address), node);
  } else if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(pointer)) {
    Unify(Child(NodeOf(load->getPointerOperand()), kPointee), node);
  } else if (llvm::isa<llvm::PHINode, llvm::SelectInst>(pointer)) {
    for (const llvm::Value* choice : llvm::cast<llvm::User>(pointer)->operand_values()) {
      if (choice->getType()->isPointerTy()) Unify(NodeOf(choice), node);
    }
  }
  return node;
}

int SlotMap::MemberOf(const llvm::GEPOperator& address) {
  int node = NodeOf(address.getPointerOperand());
  const auto enter = [&](llvm::StructType* record, uint64_t member) {
    node = Child(node,
                 static_cast<int64_t>(layout_.getStructLayout(record)->getElementOffset(member)));
  };
  // A constant address is a number of bytes, which only the variable's type explains.
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(address.getPointerOperand());
  llvm::APInt offset(64, 0);
  if (variable != nullptr && variable->getValueType()->isSized() &&
      address.accumulateConstantOffset(layout_, offset)) {
    for (llvm::Type* type = variable->getValueType(); !offset.isZero();) {
      auto* record = llvm::dyn_cast<llvm::StructType>(type);
      const std::optional<llvm::APInt> index = layout_.getGEPIndexForOffset(type, offset);
      if (!index) break;
      if (record != nullptr) enter(record, index->getZExtValue());
    }
    return node;
  }
  for (auto step = llvm::gep_type_begin(address); step != llvm::gep_type_end(address); ++step) {
    if (llvm::StructType* record = step.getStructTypeOrNull()) {
      enter(record, llvm::cast<llvm::ConstantInt>(step.getOperand())->getZExtValue());
    }
  }
  return node;
}

}  // namespace simdgym::inputs
