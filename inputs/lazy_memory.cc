#include "inputs/lazy_memory.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>

#include <array>
#include <cstring>
#include <numeric>

namespace simdgym::inputs {
namespace {

constexpr int64_t kMaxBytes = int64_t{192} << 20;
constexpr int64_t kMaxBufferBytes = int64_t{32} << 20;
constexpr size_t kMaxObjects = 20'000;
// Where a linked list ends.
constexpr int kMaxBufferDepth = 200;

constexpr uint16_t kWritten = 0x8000;
constexpr uint16_t kNoSlot = 0x7fff;

uint16_t OwnerNumber(int slot) { return slot % (kNoSlot - 1) + 1; }

}  // namespace

LazyMemory::LazyMemory(const CheckedCode& code, const Choices& choices)
    : code_(code), choices_(choices), slots_read_(code.slots.size()) {
  for (llvm::GlobalVariable* variable : code.variables) {
    const auto size = static_cast<int64_t>(SizeOf(*variable));
    const bool open_ended = size == 0 && variable->isDeclaration();
    objects_.push_back({.bounds = {0, open_ended ? kMaxBufferBytes : size},
                        .variable = variable,
                        .is_input = IsInput(*variable)});
  }
}

bool LazyMemory::Follow(const Plan& plan) {
  objects_.resize(plan.objects.size());
  for (size_t i = 0; i < objects_.size(); ++i) {
    if (i >= code_.variables.size()) objects_[i].bounds = plan.objects[i];
    objects_[i].is_input = false;
  }
  const auto place = [&](Address address, int bytes) -> std::byte* {
    if (!Hold(address, bytes)) return nullptr;
    Object& object = objects_[address.object];
    std::fill_n(&object.owners[address.offset - object.start], bytes, kNoSlot);
    return &object.bytes[address.offset - object.start];
  };
  for (const Plan::Fill& fill : plan.fills) {
    for (int64_t i = 0; i < fill.count; ++i) {
      const int64_t offset = fill.first.offset + i * fill.stride;
      std::byte* to = place({fill.first.object, offset}, fill.bytes);
      if (to == nullptr) return false;
      SimdgymFill(to, fill.rule, fill.salt, offset, fill.bytes, fill.is_float ? 1 : 0);
    }
  }
  return std::ranges::all_of(plan.pointers, [&](const Plan::Pointer& pointer) {
    const uint64_t target = pointer.target.pointer();
    std::byte* to = place(pointer.at, sizeof target);
    if (to != nullptr) std::memcpy(to, &target, sizeof target);
    return to != nullptr;
  });
}

std::byte* LazyMemory::Touch(uint64_t pointer, int64_t bytes, int slot, bool writes) {
  const Address address = Address::Of(pointer);
  const int step = code_.slots[slot].bytes;
  if (!Hold(address, bytes)) {
    extent_ /= step;
    return nullptr;
  }
  const int64_t at = address.offset - objects_[address.object].start;
  for (int64_t i = 0; i + step <= bytes; i += step) {
    const std::vector<uint16_t>& owners = objects_[address.object].owners;
    if ((owners[at + i] == 0 || owners[at + i + step - 1] == 0) &&
        !MakeUp({address.object, address.offset + i}, slot)) {
      return nullptr;
    }
  }
  Object& object = objects_[address.object];
  if (writes) {
    for (int64_t i = 0; i < bytes; ++i) object.owners[at + i] |= kWritten;
  } else if (object.owners[at] < kNoSlot) {
    slots_read_[slot] = true;
  }
  return &object.bytes[at];
}

bool LazyMemory::Hold(Address address, int64_t bytes) {
  if (address.object >= objects_.size()) {
    problem_ = "follows a null or wild pointer";
    return false;
  }
  Object& object = objects_[address.object];
  const int64_t end = address.offset + bytes;
  if (address.offset >= object.used.begin && end <= object.used.end) return true;
  if (address.offset < object.bounds.begin || end > object.bounds.end) {
    problem_ = fmt::format("reaches outside {}", NameOf(address.object));
    extent_ = object.bounds.end;
    return false;
  }
  object.used = {std::min(object.used.begin, address.offset), std::max(object.used.end, end)};
  const int64_t held = std::ssize(object.bytes);
  const auto growth = [&](int64_t lacking, int64_t room) {
    return lacking > 0 ? std::min(std::max(lacking, held), room) : 0;
  };
  const int64_t below = growth(object.start - address.offset, object.start - object.bounds.begin);
  const int64_t above = growth(end - object.start - held, object.bounds.end - object.start - held);
  bytes_in_use_ += below + above;
  if (bytes_in_use_ > kMaxBytes) {
    problem_ = fmt::format("needs more than {} MB", kMaxBytes >> 20);
    return false;
  }
  object.start -= below;
  object.bytes.insert(object.bytes.begin(), below, {});
  object.owners.insert(object.owners.begin(), below, 0);
  object.bytes.resize(below + held + above);
  object.owners.resize(below + held + above);
  return true;
}

bool LazyMemory::MakeUp(Address address, int slot_index) {
  const Slot& slot = code_.slots[slot_index];
  std::array<uint64_t, 2> value = {};
  uint16_t owner = OwnerNumber(slot_index);
  if (Object& object = objects_[address.object]; !object.is_input) {
    owner = kNoSlot;
    ReadInitializer(object, address.offset, slot, value.data());
  } else if (slot.kind == Slot::Kind::kPointer) {
    if (!MakeUpPointer(address, slot_index, value[0])) return false;
  } else {
    SimdgymFill(value.data(), choices_.rules[slot_index], SaltOf(address.object), address.offset,
                slot.bytes, slot.kind == Slot::Kind::kFloat ? 1 : 0);
    Span& span =
        object.spans.try_emplace(slot_index, address.offset, address.offset, 0).first->second;
    span = {std::min(span.first, address.offset), std::max(span.last, address.offset),
            std::gcd(span.stride, address.offset - span.last)};
  }
  Object& object = objects_[address.object];
  const int64_t at = address.offset - object.start;
  for (int i = 0; i < slot.bytes; ++i) {
    if (object.owners[at + i] != 0) continue;
    object.owners[at + i] = owner;
    object.bytes[at + i] = reinterpret_cast<const std::byte*>(value.data())[i];
  }
  return true;
}

bool LazyMemory::MakeUpPointer(Address address, int slot, uint64_t& pointer) {
  const int depth = objects_[address.object].depth + 1;
  if (depth > kMaxBufferDepth) return true;
  if (objects_.size() >= kMaxObjects) {
    problem_ = fmt::format("needs more than {} buffers", kMaxObjects);
    return false;
  }
  uint64_t place = address.pointer();
  int64_t length = 0;
  if (const auto end = choices_.range_ends.find(slot); end != choices_.range_ends.end()) {
    length = choices_.rules[slot].base;
    place -= end->second.distance;
    slot = end->second.begin_slot;
  }
  const auto [buffer, is_new] = buffer_of_place_.try_emplace(place, objects_.size());
  if (is_new) {
    objects_.push_back({.bounds = {-kMaxBufferBytes, kMaxBufferBytes},
                        .is_input = true,
                        .pointer_at = place,
                        .pointer_slot = slot,
                        .depth = depth});
  }
  const Address target{buffer->second, length};
  pointers_.push_back({address, target});
  pointer = target.pointer();
  return length == 0 || Hold({target.object, 0}, length);
}

void LazyMemory::ReadInitializer(const Object& object, int64_t offset, const Slot& slot,
                                 void* to) const {
  if (object.variable == nullptr || object.variable->isDeclaration()) return;
  llvm::LLVMContext& context = object.variable->getContext();
  const llvm::DataLayout& layout = object.variable->getDataLayout();
  llvm::Type* type = llvm::Type::getIntNTy(context, 8 * slot.bytes);
  if (slot.kind == Slot::Kind::kPointer) type = llvm::PointerType::getUnqual(context);
  const llvm::Constant* value = llvm::ConstantFoldLoadFromConst(
      object.variable->getInitializer(), type, llvm::APInt(64, offset), layout);
  if (const auto* number = llvm::dyn_cast_or_null<llvm::ConstantInt>(value)) {
    std::memcpy(to, number->getValue().getRawData(), slot.bytes);
  } else if (value != nullptr && type->isPointerTy()) {
    llvm::APInt into(64, 0);
    const auto target =
        llvm::find(code_.variables, value->stripAndAccumulateConstantOffsets(layout, into, true));
    if (target == code_.variables.end()) return;
    const uint64_t pointer =
        Address{static_cast<uint64_t>(target - code_.variables.begin()), into.getSExtValue()}
            .pointer();
    std::memcpy(to, &pointer, sizeof pointer);
  }
}

uint64_t LazyMemory::Allocate(uint64_t bytes, bool on_heap) {
  if (bytes > kMaxBytes || objects_.size() >= kMaxObjects) {
    problem_ = "allocates too much";
    return 0;
  }
  objects_.push_back({.bounds = {0, static_cast<int64_t>(bytes)}, .is_local = !on_heap});
  return Address{objects_.size() - 1, 0}.pointer();
}

bool LazyMemory::JoinRange(uint64_t begin, uint64_t end, Choices& choices) const {
  const uint64_t first = Address::Of(begin).object;
  const uint64_t last = Address::Of(end).object;
  if (first >= objects_.size() || last >= objects_.size()) return false;
  const int begin_slot = objects_[first].pointer_slot;
  const int end_slot = objects_[last].pointer_slot;
  if (begin_slot < 0 || end_slot < 0 || begin_slot == end_slot) return false;
  const auto begins_range = [&](const auto& entry) { return entry.second.begin_slot == end_slot; };
  if (std::ranges::any_of(choices.range_ends, begins_range)) return false;
  return choices.range_ends
      .try_emplace(end_slot, begin_slot, objects_[last].pointer_at - objects_[first].pointer_at)
      .second;
}

Plan LazyMemory::MakePlan() const {
  Plan plan{.objects = {}, .fills = {}, .pointers = pointers_};
  for (size_t i = 0; i < objects_.size(); ++i) {
    plan.objects.push_back(objects_[i].is_input ? objects_[i].used : Plan::Extent{});
    for (const auto& [slot, span] : objects_[i].spans) AddFills(i, slot, plan);
  }
  return plan;
}

// A fill runs over the gaps between the places that were touched, but not over another slot's.
void LazyMemory::AddFills(uint64_t number, int slot_index, Plan& plan) const {
  const Object& object = objects_[number];
  const Span& span = object.spans.at(slot_index);
  const Slot& slot = code_.slots[slot_index];
  const int64_t stride = std::max<int64_t>(span.stride, 1);
  bool extends = false;
  for (int64_t offset = span.first; offset <= span.last; offset += stride) {
    const uint16_t* owners = &object.owners[offset - object.start];
    const bool own = (*owners & ~kWritten) == OwnerNumber(slot_index);
    const bool fills = own || (extends && std::count(owners, owners + slot.bytes, 0) == slot.bytes);
    if (fills && !extends) {
      plan.fills.push_back({{number, offset},
                            stride,
                            0,
                            choices_.rules[slot_index],
                            SaltOf(number),
                            slot.bytes,
                            slot.kind == Slot::Kind::kFloat});
    }
    if (fills) ++plan.fills.back().count;
    extends = fills;
  }
}

std::vector<std::string> LazyMemory::DescribeSizes() const {
  std::vector<std::string> sizes;
  for (const Object& object : objects_) {
    if (object.variable == nullptr || !object.variable->getValueType()->isIntegerTy()) continue;
    for (const auto& [slot, span] : object.spans) {
      if (!slots_read_[slot] || choices_.rules[slot].spread > 1) continue;
      sizes.push_back(fmt::format("{} = {}", llvm::demangle(object.variable->getName()),
                                  choices_.rules[slot].base));
    }
  }
  return sizes;
}

uint64_t LazyMemory::SaltOf(uint64_t object) const {
  return choices_.seed * 0xd1342543de82ef95 + Address{object, 0}.pointer();
}

std::string LazyMemory::NameOf(uint64_t number) const {
  const Object& object = objects_[number];
  if (object.variable != nullptr) return "'" + llvm::demangle(object.variable->getName()) + "'";
  return object.is_local ? "a local array" : "a buffer";
}

}  // namespace simdgym::inputs
