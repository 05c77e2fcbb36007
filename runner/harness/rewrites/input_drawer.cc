#include "runner/harness/rewrites/input_drawer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "runner/harness/guard.h"
#include "runner/harness/shadow.h"

namespace simdgym::harness {
namespace {

using abi::Type;

// A byte's mark. Those for floats are on the value's first byte.
enum Mark : uint8_t {
  kHasValue = 1,
  kIsKept = 2,
  kReadFloat = 4,
  kReadDouble = 8,
  kWroteFloat = 16,
  kWroteDouble = 32,
};

constexpr size_t kMaxSamples = size_t{1} << 16;
constexpr int64_t kPageBytes = 4096;
// Enough for a table that a byte indexes.
constexpr int64_t kRoomBytes = 2048;
// Doubling both sides of a matrix needs four times its size.
constexpr int64_t kGrowth = 4;
// A variable up to this size gets other values also where the baseline does not look.
constexpr int64_t kMaxScrambledBytes = 256 << 10;

[[noreturn]] void Reject() { Interrupt({.problem = Problem::kOutOfBounds}); }

uint8_t FloatMark(abi::Access access) {
  if (access.type == Type::kFloat) return access.writes ? kWroteFloat : kReadFloat;
  if (access.type == Type::kDouble) return access.writes ? kWroteDouble : kReadDouble;
  return 0;
}

template <typename Float>
bool IsFinite(const std::byte* address) {
  Float value = 0;
  std::memcpy(&value, address, sizeof value);
  return std::isfinite(value);
}

using Bytes = std::array<std::byte, sizeof(long double)>;

// A long double is drawn as a double.
uint64_t BitsIn(const Bytes& value, abi::Access access) {
  if (access.type != Type::kLongDouble)
    return std::bit_cast<std::array<uint64_t, 2>>(value).front();
  return std::bit_cast<uint64_t>(static_cast<double>(std::bit_cast<long double>(value)));
}

void SetBits(uint64_t bits, abi::Access access, Bytes& value) {
  std::memcpy(value.data(), &bits, sizeof bits);
  if (access.type != Type::kLongDouble) return;
  const long double wide = std::bit_cast<double>(bits);
  std::memcpy(value.data(), &wide, SizeOf(abi::ValueKind::kLongDouble));
}

int64_t NewSize(int64_t size, const Field& field, size_t index, const Recipe& recipe) {
  const Random random(recipe.seed + (recipe.keeps_sizes_equal ? size : Random(index).Next()));
  if (!field.access.bounds) return ResizeStride(size, recipe.sizes, random);
  return recipe.only_size.value_or(index) == index ? Resize(size, recipe.sizes, random) : size;
}

void Extend(std::vector<HiddenInput::Range>& ranges, HiddenInput::Range next) {
  if (ranges.empty() || ranges.back().buffer != next.buffer || ranges.back().kind != next.kind ||
      ranges.back().extent.end != next.extent.begin) {
    ranges.push_back(next);
  }
  ranges.back().extent.end = next.extent.end;
}

}  // namespace

InputDrawer::InputDrawer(Kernel& kernel, Scratch& scratch, Placement& placement,
                         Footprint& footprint, int64_t spare_bytes)
    : kernel_(kernel),
      scratch_(scratch),
      placement_(placement),
      footprint_(footprint),
      spare_bytes_(spare_bytes),
      fields_(footprint) {
  for (const Buffer& buffer : placement.buffers())
    largest_bytes_ = std::max(largest_bytes_, buffer.extent.size());
}

DrawnInput InputDrawer::Draw(const Recipe& recipe, uint64_t most_work, double time_limit_s) {
  recipe_ = &recipe;
  Begin();
  drawn_.report = RunReference(kernel_, scratch_, *this, most_work, time_limit_s);
  has_learned_ = true;
  drawn_.input.facts = {recipe.kind, recipe.misaligns && !drawn_.input.moves.empty(),
                        drawn_.report.work};
  if (drawn_.report.reply.problem != Problem::kNone) return std::move(drawn_);
  for (int32_t buffer = 0; buffer < std::ssize(states_); ++buffer) Finish(buffer);
  drawn_.input.facts.work_per_float =
      drawn_.report.work / std::max<uint64_t>(drawn_.float_outputs, 1);
  return std::move(drawn_);
}

bool InputDrawer::CanMove(int32_t buffer) const {
  const BufferUse& use = footprint_.buffers[buffer];
  // Other code may follow any pointer but an argument.
  return (use.is_argument || !footprint_.has_other_memory) && !use.is_pinned && !use.holds_pointers;
}

void InputDrawer::Begin() {
  placement_.Reset();
  drawn_ = {};
  states_.clear();
  by_address_.clear();
  recent_.clear();
  sources_.clear();
  thresholds_ = footprint_.thresholds;
  thresholds_.push_back(0);
  spare_used_ = 0;
  for (int32_t buffer = 0; buffer < std::ssize(placement_.buffers()); ++buffer)
    Register(buffer, placement_.buffers()[buffer].extent);
}

void InputDrawer::Register(int32_t buffer, Extent limits) {
  if (buffer == std::ssize(states_)) states_.emplace_back();
  std::byte* const begin = placement_.AddressOf({buffer, limits.begin});
  states_[buffer] = {
      .limits = limits,
      .is_constant = !placement_.IsMoved(buffer) && kernel_.memory().RegionAround(begin).empty()};
  if (limits.size() > 0 || !by_address_.contains(begin)) by_address_[begin] = buffer;
}

void InputDrawer::OnOtherMemory() {
  if (!footprint_.has_other_memory) Reject();
}

int32_t InputDrawer::BufferAt(const std::byte* address) const {
  auto found = by_address_.upper_bound(address);
  if (found == by_address_.begin()) return -1;
  const int32_t buffer = (--found)->second;
  return address <= placement_.AddressOf({buffer, states_[buffer].limits.end}) ? buffer : -1;
}

// By the pointer that it starts from, so that running on into a neighbour does not pass.
int32_t InputDrawer::BufferOf(const Touch& touch) {
  if (touch.base == nullptr) return BufferAt(touch.address);
  if (touch.site >= recent_.size()) recent_.resize(touch.site + 1);
  Recent& recent = recent_[touch.site];
  if (recent.base == touch.base) return recent.buffer;
  // A base may be the end of one buffer and the start of the next.
  const int32_t before =
      touch.address < touch.base && !touch.base_is_variable ? BufferAt(touch.base - 1) : -1;
  recent = {touch.base, before >= 0 ? before : BufferAt(touch.base)};
  return recent.buffer;
}

void InputDrawer::Cover(State& state, Extent extent) const {
  const Extent covered{state.first, state.first + std::ssize(state.marks)};
  if (covered.Holds(extent)) return;
  Extent wanted = covered.With(extent);
  wanted = {std::max(std::min(state.limits.begin, wanted.begin), wanted.begin - wanted.size()),
            std::min(std::max(state.limits.end, wanted.end), wanted.end + wanted.size())};
  const int64_t shift = covered.size() == 0 ? 0 : covered.begin - wanted.begin;
  state.marks.insert(state.marks.begin(), shift, 0);
  state.initial.insert(state.initial.begin(), shift, {});
  state.marks.resize(wanted.size());
  state.initial.resize(wanted.size());
  state.first = wanted.begin;
}

void InputDrawer::OnTouch(const Touch& touch) {
  if (touch.size == 0) return;
  const int32_t buffer = BufferOf(touch);
  const int64_t offset = buffer < 0 ? 0 : touch.address - placement_.AddressOf({buffer, 0});
  const Extent extent{offset, offset + static_cast<int64_t>(touch.size)};
  if (buffer < 0 || !states_[buffer].limits.Holds(extent)) {
    if (!has_learned_ || (buffer < 0 && footprint_.has_other_memory)) return;
    // A member of a struct that only another branch reads.
    if (buffer < 0 || !touch.access.has_fixed_offset || placement_.buffers()[buffer].is_variable ||
        !footprint_.buffers[buffer].holds_pointers)
      Reject();
  }
  State& state = states_[buffer];
  state.touched = state.touched.With(extent);
  Cover(state, extent);
  const size_t step = touch.access.type == Type::kBytes ? 1 : touch.access.element_bytes;
  for (int64_t at = offset; at < extent.end; at += static_cast<int64_t>(step)) {
    uint8_t& mark = state.marks[at - state.first];
    if (touch.access.writes) {
      if (mark == 0) Scramble({buffer, at}, step);
      mark = (mark & ~(kWroteFloat | kWroteDouble)) | FloatMark(touch.access);
    } else if (mark == 0) {
      DrawElement(touch, {buffer, at},
                  step == 1 && touch.access.type == Type::kBytes
                      ? static_cast<size_t>(extent.end - at)
                      : step);
    }
  }
}

// `bytes` is the element's size, or what is left of a block of unknown type.
void InputDrawer::DrawElement(const Touch& touch, Place place, size_t bytes) {
  State& state = states_[place.buffer];
  std::byte* const address = placement_.AddressOf(place);
  const std::span marks(&state.marks[place.offset - state.first], bytes);
  const bool is_captured =
      !placement_.IsMoved(place.buffer) ||
      placement_.buffers()[place.buffer].extent.Holds({place.offset, place.offset + 1});
  std::byte* const target = bytes >= sizeof(void*) && place.offset % alignof(void*) == 0
                                ? PointerIn(address, touch.access, kernel_.memory())
                                : nullptr;
  if (target != nullptr || touch.access.type == Type::kPointer) {
    if (!is_captured) Reject();
    std::ranges::fill(marks.first(sizeof(void*)), kIsKept);
    if (target != nullptr) FollowPointer(touch.access, place, target);
    return;
  }
  const bool is_word = bytes >= sizeof(int32_t) && place.offset % alignof(int32_t) == 0;
  if (touch.access.type == Type::kBytes) bytes = is_word ? sizeof(int32_t) : 1;
  Bytes value{};
  std::memcpy(value.data(), address, bytes);
  const uint64_t old = BitsIn(value, touch.access);
  // As a float, a zero would become a denormal.
  const bool stays = state.is_constant ||
                     (touch.access.type == Type::kBytes && is_captured && (old == 0 || !is_word));
  const uint64_t bits = stays ? old : DrawNumber(touch, place, old, is_captured);
  if (std::memcmp(&old, &bits, std::min(bytes, sizeof bits)) != 0) {
    drawn_.has_new_values = true;
    SetBits(bits, touch.access, value);
  }
  for (size_t at = 0; at < bytes; ++at) {
    if (marks[at] != 0) continue;
    marks[at] = kHasValue;
    state.initial[place.offset - state.first + at] = value[at];
    if (!stays) address[at] = value[at];
  }
  marks.front() |= FloatMark(touch.access);
}

uint64_t InputDrawer::DrawNumber(const Touch& touch, Place place, uint64_t old, bool is_captured) {
  const size_t index = fields_.Of(touch.site, touch.access, place);
  Field& field = fields_.all()[index];
  if (!has_learned_) {
    if (++field.count <= kMaxSamples) field.samples.push_back(old);
    field.last = old;
    return old;
  }
  const uint64_t seed =
      Random(recipe_->seed + (recipe_->shares_seed && field.is_array ? 0 : index)).Next();
  uint64_t bits = 0;
  if (field.IsSize() && recipe_->sizes != Sizes::kKept) {
    bits = NewSize(IntegerOf(old, field.access), field, index, *recipe_);
  } else {
    if (index >= sources_.size()) sources_.resize(index + 1);
    std::optional<ValueSource>& source = sources_[index];
    if (!source) source.emplace(field, recipe_->style(index, field), seed, thresholds_);
    bits = source->Next(is_captured ? std::optional(old) : std::nullopt);
    if (field.IsSize() &&
        !IsPlausibleSize(IntegerOf(bits, field.access), IntegerOf(old, field.access)))
      bits = old;
  }
  drawn_.has_other_sizes |=
      field.IsSize() && IntegerOf(bits, field.access) != IntegerOf(old, field.access);
  // Elements are often compared with a variable.
  if (!field.is_array && std::isfinite(NumberOf(bits, field.access)))
    thresholds_.push_back(NumberOf(bits, field.access));
  return bits;
}

void InputDrawer::FollowPointer(abi::Access access, Place place, std::byte* target) {
  auto known = footprint_.targets.find(target);
  if (known == footprint_.targets.end()) {
    int32_t buffer = BufferAt(target);
    if (buffer < 0) {
      // Only another branch reads this pointer.
      if (placement_.IsMoved(place.buffer)) Reject();
      buffer = static_cast<int32_t>(placement_.buffers().size());
      placement_.Add({place, {}, /*is_variable=*/false});
      footprint_.buffers.push_back({.is_pinned = states_[place.buffer].is_constant ||
                                                 kernel_.memory().RegionAround(target).empty()});
      Register(buffer, {});
    }
    known = footprint_.targets
                .emplace(target, Place{buffer, target - placement_.CapturedOrigin(buffer)})
                .first;
  }
  Place to = known->second;
  const Extent extent = placement_.buffers()[to.buffer].extent;
  if (access.bounds && extent.size() > 0 && to.offset == extent.end) {
    const int64_t each = footprint_.buffers[to.buffer].RecordBytes();
    const int64_t length = extent.size() / each;
    const int64_t resized = Resize(length, recipe_->sizes, Random(recipe_->seed + length));
    to.offset += each * (resized - length);
  }
  if (const auto& alias = recipe_->alias; alias && alias->buffer == to.buffer)
    to = {alias->target.buffer, alias->target.offset + to.offset};
  MoveIfWanted(to.buffer);
  std::byte* const address = placement_.AddressOf(to);
  if (address == target) return;
  if (states_[place.buffer].is_constant || placement_.IsMoved(place.buffer)) Reject();
  std::memcpy(placement_.AddressOf(place), static_cast<const void*>(&address), sizeof address);
  drawn_.input.pointers.push_back({place, to});
}

void InputDrawer::MoveIfWanted(int32_t buffer) {
  // A constant can only get other values elsewhere.
  const bool is_wanted = recipe_->moves || (has_learned_ && states_[buffer].is_constant);
  if (!is_wanted || !CanMove(buffer) || placement_.IsMoved(buffer)) return;
  const Extent extent = placement_.buffers()[buffer].extent;
  const int64_t room = (extent.size() == 0 ? largest_bytes_ : extent.size()) *
                           (recipe_->sizes == Sizes::kDoubled ? kGrowth : 1) +
                       (footprint_.buffers[buffer].is_searched ? kSearchRoomBytes : kRoomBytes);
  // It keeps its place in a cache line, unless it is to be misaligned.
  const auto captured = reinterpret_cast<int64_t>(placement_.CapturedOrigin(buffer));
  const int64_t line = recipe_->kind == InputKind::kTimed ? kPageBytes : 64;
  int64_t to = (spare_used_ - extent.begin) / line * line + 2 * line + captured % line;
  if (recipe_->misaligns) {
    const int64_t step = std::max<int64_t>(int64_t{1} << footprint_.buffers[buffer].alignment_log,
                                           placement_.buffers()[buffer].element_bytes);
    to += step * (1 + 2 * Random(recipe_->seed + buffer).Between(0, 3));
  }
  spare_used_ = to + extent.end + room;
  if (spare_used_ > spare_bytes_) Reject();
  drawn_.input.moves.push_back({buffer, to});
  by_address_.erase(placement_.AddressOf({buffer, extent.begin}));
  placement_.Move(drawn_.input.moves.back());
  Register(buffer, {extent.begin, extent.end + room});
}

// For bytes whose values must not matter. As floats and as integers, these are moderate numbers.
void InputDrawer::Scramble(Place place, size_t bytes) {
  State& state = states_[place.buffer];
  const bool keeps = recipe_->kind <= InputKind::kTimed;
  uint64_t bits = Random(recipe_->seed + place.offset).Next();
  for (size_t at = 0; at < bytes; ++at, bits >>= 3) {
    const size_t index = place.offset - state.first + at;
    if (state.marks[index] != 0) continue;
    state.marks[index] = keeps ? kIsKept : kHasValue;
    state.initial[index] = static_cast<std::byte>(0x3e + bits % 4);
  }
}

void InputDrawer::Finish(int32_t buffer) {
  State& state = states_[buffer];
  HiddenInput& input = drawn_.input;
  input.allowed.push_back({buffer, state.touched});
  drawn_.limits.push_back(state.limits);
  if (state.is_constant) return;
  Extent extent = state.touched;
  const BufferUse& use = footprint_.buffers[buffer];
  const bool scrambles = use.has_array && !use.holds_pointers && !footprint_.has_other_memory;
  if (scrambles && placement_.buffers()[buffer].is_variable &&
      state.limits.size() <= kMaxScrambledBytes)
    Cover(state, extent = state.limits);
  for (int64_t at = extent.begin; at < extent.end; ++at) {
    const uint8_t& mark = state.marks[at - state.first];
    if (mark == 0 && scrambles) Scramble({buffer, at}, 1);
    if ((mark & kHasValue) != 0 && input.facts.kind != InputKind::kCaptured) {
      Extend(input.patches, {buffer, {at, at + 1}});
      input.data.push_back(state.initial[at - state.first]);
    }
    if (mark <= kIsKept) continue;
    const std::byte* const address = placement_.AddressOf({buffer, at});
    if ((mark & kReadFloat) != 0)
      Extend(input.floats, {buffer, {at, at + 4}, abi::ValueKind::kFloat});
    if ((mark & kReadDouble) != 0)
      Extend(input.floats, {buffer, {at, at + 8}, abi::ValueKind::kDouble});
    if ((mark & (kWroteFloat | kWroteDouble)) != 0) ++drawn_.float_outputs;
    drawn_.has_non_finite_output |= ((mark & kWroteFloat) != 0 && !IsFinite<float>(address)) ||
                                    ((mark & kWroteDouble) != 0 && !IsFinite<double>(address));
  }
}

}  // namespace simdgym::harness
