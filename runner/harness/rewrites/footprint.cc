#include "runner/harness/rewrites/footprint.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace simdgym::harness {
namespace {

using abi::Type;

// Two pointers that walk towards each other leave at most one element between them.
constexpr ptrdiff_t kMeetingBytes = 8;
// A longer step is more likely a row.
constexpr int64_t kMostRecordBytes = 64;

// A variable, or one value of a pointer, with all that is reached from it.
struct Anchor {
  std::byte* origin;
  bool is_variable;
  // For a pointer: the anchor that holds it, and where.
  int32_t holder = Place::kProgram;
  std::byte* cell = nullptr;
  std::byte* low = origin;
  std::byte* high = origin;
  BufferUse use = {};
};

class Finder : public ReferenceWatcher {
 public:
  explicit Finder(const Memory& memory) : memory_(memory) {}

  void OnVariable(std::span<std::byte> variable) override {
    if (!memory_.IsInProgram(variable.data())) return;
    if (Anchor* anchor = Add({variable.data(), !variable.empty()})) {
      anchor->high = std::to_address(variable.end());
      anchor->use.is_pinned = true;
    }
  }

  void OnThreshold(double threshold) override { footprint_.thresholds.push_back(threshold); }
  void OnOtherMemory() override { footprint_.has_other_memory = true; }

  void OnTouch(const Touch& touch) override {
    if (touch.site >= sites_.size()) sites_.resize(touch.site + 1);
    Site& site = sites_[touch.site];
    std::byte* const from = touch.base != nullptr ? touch.base : touch.address;
    if (site.first == nullptr || from != site.from) site.anchor = AnchorAt(site.from = from);
    if (site.anchor < 0) {
      footprint_.has_other_memory = true;
      return;
    }
    if (site.first == nullptr) site = {touch.access, touch.address, from, site.anchor, site.anchor};
    site.varies |= touch.address != site.first || touch.size > touch.access.element_bytes;
    Anchor& anchor = anchors_[site.anchor];
    const std::byte* const last = std::exchange(site.last, touch.address);
    anchor.use.Add({.is_written = touch.access.writes,
                    .has_array = site.varies || touch.access.varies,
                    .is_pinned = touch.access.escapes,
                    .is_searched = touch.access.bounds && touch.access.varies,
                    .step_bytes = last == nullptr ? 0 : std::abs(touch.address - last),
                    .widest = touch.access,
                    .alignment_log = touch.access.alignment_log});
    if (touch.size == 0) return;
    anchor.low = std::min(anchor.low, touch.address);
    anchor.high = std::max(anchor.high, touch.address + touch.size);
    if (!touch.access.writes && !IsNumber(touch.access)) NotePointers(touch, site.anchor);
  }

  Footprint Finish(Placement& placement) {
    const std::vector<int32_t> leaders = Merge();
    std::vector<int32_t> buffer_of(anchors_.size());
    const auto place_of = [&](int32_t anchor, const std::byte* address) -> Place {
      if (anchor == Place::kProgram) return {anchor, address - memory_.code_area()};
      return {buffer_of[leaders[anchor]], address - anchors_[leaders[anchor]].origin};
    };
    for (int32_t index = 0; index < std::ssize(anchors_); ++index) {
      const Anchor& anchor = anchors_[index];
      if (leaders[index] == index) {
        buffer_of[index] = static_cast<int32_t>(footprint_.buffers.size());
        placement.Add(
            {place_of(anchor.holder, anchor.cell != nullptr ? anchor.cell : anchor.origin),
             {anchor.low - anchor.origin, anchor.high - anchor.origin},
             anchor.is_variable,
             std::max<uint8_t>(anchor.use.widest.element_bytes, 1)});
        footprint_.buffers.push_back(anchor.use);
      }
      footprint_.targets[anchor.origin] = place_of(index, anchor.origin);
    }
    for (uint32_t index = 0; index < sites_.size(); ++index) {
      const Site& site = sites_[index];
      if (site.first != nullptr)
        footprint_.sites[index] = {site.access, place_of(site.first_anchor, site.first),
                                   site.varies};
    }
    return std::move(footprint_);
  }

 private:
  struct Site {
    abi::Access access = {};
    std::byte* first = nullptr;
    std::byte* from = nullptr;
    int32_t anchor = -1;
    int32_t first_anchor = -1;
    bool varies = false;
    std::byte* last = nullptr;
  };

  static bool IsNumber(abi::Access access) {
    return access.type != Type::kPointer && access.type != Type::kBytes &&
           (access.type != Type::kInteger || access.element_bytes != sizeof(void*));
  }

  Anchor* Add(const Anchor& anchor) {
    if (!by_origin_.emplace(anchor.origin, anchors_.size()).second) return nullptr;
    return &anchors_.emplace_back(anchor);
  }

  std::span<const std::byte> MappingOf(const std::byte* address) const {
    const std::span<const std::byte> region = memory_.RegionAround(address);
    return region.empty() ? memory_.ConstantsAround(address) : region;
  }

  // The nearest at or below it, or -1.
  int32_t AnchorAt(const std::byte* address) const {
    auto found = by_origin_.upper_bound(address);
    if (found == by_origin_.begin()) return -1;
    const Anchor& anchor = anchors_[(--found)->second];
    const bool reaches = anchor.is_variable
                             ? address <= anchor.high
                             : MappingOf(address).data() == MappingOf(anchor.origin).data();
    return reaches ? found->second : -1;
  }

  void NotePointers(const Touch& touch, int32_t holder) {
    for (uint64_t at = -reinterpret_cast<uintptr_t>(touch.address) % sizeof(void*);
         at + sizeof(void*) <= touch.size; at += sizeof(void*)) {
      std::byte* const cell = touch.address + at;
      // One that the call has stored itself is no input.
      if (std::memcmp(cell, memory_.InputAt(cell), sizeof(void*)) != 0) continue;
      std::byte* const target = PointerIn(cell, touch.access, memory_);
      if (target == nullptr) continue;
      anchors_[holder].use.holds_pointers = true;
      const int32_t around = AnchorAt(target);
      if (around >= 0 && anchors_[around].is_variable && target < anchors_[around].high) continue;
      Add({target, false, holder, cell});
      anchors_[by_origin_[target]].use.Add({.is_pinned = memory_.RegionAround(cell).empty(),
                                            .bounds = touch.access.bounds,
                                            .is_argument = touch.access.is_argument});
    }
  }

  bool BelongsTo(const Anchor& next, const Anchor& group) const {
    if (next.low < group.high) return true;
    if (next.is_variable || !next.use.bounds) return false;
    // The end of a range, which a search may never have come near.
    if (next.low == next.high && !group.is_variable)
      return MappingOf(next.low - 1).data() == MappingOf(group.low).data();
    return (group.use.bounds || next.low == next.high) && next.low - group.high <= kMeetingBytes;
  }

  // For each anchor, the one that stands for all that share memory with it. That one was found
  // first, and takes over what the others touch.
  std::vector<int32_t> Merge() {
    std::vector<int32_t> order(anchors_.size());
    std::iota(order.begin(), order.end(), 0);
    std::vector<int32_t> leaders = order;
    std::ranges::sort(order, {},
                      [&](int32_t index) { return std::pair(anchors_[index].low, index); });
    for (auto first = order.begin(); first != order.end();) {
      Anchor group = anchors_[*first];
      auto end = std::next(first);
      for (; end != order.end() && BelongsTo(anchors_[*end], group); ++end) {
        group.high = std::max(group.high, anchors_[*end].high);
        group.is_variable |= anchors_[*end].is_variable;
        group.use.Add(anchors_[*end].use);
      }
      const int32_t leader = *std::min_element(first, end);
      for (; first != end; ++first) leaders[*first] = leader;
      group.use.is_pinned |= group.low == group.high && memory_.RegionAround(group.low).empty();
      std::tie(anchors_[leader].low, anchors_[leader].high, anchors_[leader].use) =
          std::tie(group.low, group.high, group.use);
    }
    return leaders;
  }

  const Memory& memory_;
  Footprint footprint_;
  std::vector<Anchor> anchors_;
  std::map<const std::byte*, int32_t> by_origin_;
  std::vector<Site> sites_;
};

}  // namespace

void BufferUse::Add(const BufferUse& other) {
  is_written |= other.is_written;
  has_array |= other.has_array;
  holds_pointers |= other.holds_pointers;
  is_pinned |= other.is_pinned;
  bounds |= other.bounds;
  is_argument |= other.is_argument;
  is_searched |= other.is_searched;
  if (step_bytes == 0 || (other.step_bytes != 0 && other.step_bytes < step_bytes))
    step_bytes = other.step_bytes;
  if (other.widest.element_bytes > widest.element_bytes) widest = other.widest;
  alignment_log = std::max(alignment_log, other.alignment_log);
}

int64_t BufferUse::RecordBytes() const {
  const int64_t element = std::max<int64_t>(widest.element_bytes, 1);
  return step_bytes > element && step_bytes <= kMostRecordBytes ? step_bytes : element;
}

Footprint FindFootprint(Kernel& kernel, Scratch& scratch, Placement& placement,
                        double time_limit_s) {
  Finder finder(kernel.memory());
  placement.Reset();
  const ReferenceReport report = RunReference(kernel, scratch, finder, UINT64_MAX, time_limit_s);
  Footprint footprint =
      report.reply.problem == Problem::kNone ? finder.Finish(placement) : Footprint();
  footprint.report = report;
  return footprint;
}

std::byte* PointerIn(const std::byte* cell, abi::Access access, const Memory& memory) {
  std::byte* pointer = nullptr;
  std::memcpy(static_cast<void*>(&pointer), cell, sizeof pointer);
  // The end of an array may be the end of a mapping.
  const bool is_mapped = pointer != nullptr && (!memory.RegionAround(pointer).empty() ||
                                                !memory.ConstantsAround(pointer).empty() ||
                                                !memory.RegionAround(pointer - 1).empty());
  const bool may_be_one = access.type == Type::kPointer || access.type == Type::kBytes ||
                          (access.type == Type::kInteger && access.element_bytes == sizeof pointer);
  return may_be_one && is_mapped ? pointer : nullptr;
}

}  // namespace simdgym::harness
