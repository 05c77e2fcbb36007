#include "runner/harness/rewrites/bounds.h"

#include <algorithm>
#include <bit>
#include <csignal>
#include <ranges>

#include "runner/harness/guard.h"

namespace simdgym::harness {
namespace {

// Only vector instructions fault on an address that is less aligned than they were told.
constexpr unsigned kLeastStrictAlignmentLog = 4;
constexpr int64_t kNearBytes = 256;

Bounds* bounds = nullptr;

}  // namespace

Bounds::Bounds(const Memory& memory, const Placement& placement, Scratch& scratch)
    : memory_(memory), placement_(placement), scratch_(scratch) {
  bounds = this;
}

void Bounds::Begin(const HiddenInput& input, bool allows_program, uint64_t most_work) {
  input_ = &input;
  allows_program_ = allows_program;
  work_left_ = most_work;
  declared_.clear();
  ++endings_;
  std::vector<Span> spans;
  for (const auto& [buffer, extent, kind] : input.allowed) {
    // A generous range must not reach the harness.
    const std::byte* const begin = placement_.AddressOf({buffer, extent.begin});
    std::span<const std::byte> mapping = memory_.RegionAround(begin);
    if (mapping.empty()) mapping = memory_.ConstantsAround(begin);
    if (!mapping.empty() && extent.size() > 0)
      spans.push_back(
          {begin, placement_.buffers()[buffer].is_variable
                      ? begin + extent.size()
                      : std::min(begin + extent.size(), mapping.data() + mapping.size())});
  }
  std::ranges::sort(spans, {}, &Span::begin);
  allowed_.clear();
  for (const Span span : spans) {
    if (allowed_.empty() || allowed_.back().end < span.begin) allowed_.push_back(span);
    allowed_.back().end = std::max(allowed_.back().end, span.end);
  }
}

void Bounds::Check(uint32_t site, abi::Access access, const std::byte* address, uint64_t size,
                   const std::byte* base, uint64_t base_bytes) {
  if (work_left_-- == 0) Interrupt({.problem = Problem::kTooMuchWork});
  if (size == 0) return;
  if (access.alignment_log >= kLeastStrictAlignmentLog &&
      reinterpret_cast<uintptr_t>(address) % (uintptr_t{1} << access.alignment_log) != 0) {
    Fail(Problem::kMisaligned, int64_t{1} << access.alignment_log, address);
  }
  Span span{base, base + base_bytes};
  if (base_bytes == 0) {
    Recent& recent = recent_[site % recent_.size()];
    const size_t endings = endings_ + scratch_.frees();
    if (recent.endings != endings || !recent.span.Holds(address, size))
      recent = {Find(address, size, access.writes), endings};
    span = recent.span;
  }
  if (!span.Holds(address, size))
    Fail(Problem::kOutOfBounds, access.writes ? 1 : 0, base_bytes == 0 ? address : base);
}

Bounds::Span Bounds::Find(const std::byte* address, uint64_t size, bool writes) const {
  const auto after = std::ranges::upper_bound(allowed_, address, {}, &Span::begin);
  if (after != allowed_.begin() && std::prev(after)->Holds(address, size)) return *std::prev(after);
  for (const Span span : std::views::reverse(declared_)) {
    if (span.Holds(address, size)) return span;
  }
  const auto& blocks = scratch_.blocks();
  const auto later = std::ranges::upper_bound(blocks, address, {}, &Scratch::Block::begin);
  if (later != blocks.begin() && scratch_.Holds(address)) {
    const Scratch::Block& block = *std::prev(later);
    return block.is_live ? Span{block.begin, block.begin + block.size} : Span{};
  }
  if (!allows_program_) return {};
  std::span<const std::byte> region = memory_.RegionAround(address);
  if (region.empty() && !writes) region = memory_.ConstantsAround(address);
  return {region.data(), region.data() + region.size()};
}

void Bounds::Fail(Problem problem, int64_t number, const std::byte* address) const {
  Reply reply{.problem = problem, .number = number};
  if (const std::optional<Place> place = placement_.Locate(*input_, address, kNearBytes))
    reply.difference.buffer = place->buffer;
  Interrupt(reply);
}

size_t Bounds::Enter(const std::byte* frame) {
  if (!scratch_.NoteStackUse(frame)) Interrupt({.problem = Problem::kSignal, .number = SIGSEGV});
  return declared_.size();
}

void Bounds::Declare(std::byte* begin, uint64_t size) {
  if (scratch_.Holds(begin)) {
    Enter(begin);
    if (size > static_cast<uint64_t>(scratch_.stack_top() - begin))
      Interrupt({.problem = Problem::kSignal, .number = SIGSEGV});
  }
  // An array of variable length is declared anew in each round of a loop.
  if (!declared_.empty() && declared_.back().begin == begin) Leave(declared_.size() - 1);
  declared_.push_back({begin, begin + size});
}

void Bounds::Leave(size_t depth) {
  if (depth >= declared_.size()) return;
  declared_.resize(depth);
  ++endings_;
}

}  // namespace simdgym::harness

using simdgym::harness::bounds;

void simdgym_check_access(uint32_t site, uint32_t access, std::byte* address, uint64_t size,
                          std::byte* base, uint64_t base_bytes) {
  bounds->Check(site, std::bit_cast<simdgym::abi::Access>(access), address, size, base, base_bytes);
}

uint64_t simdgym_check_enter() {
  return bounds->Enter(static_cast<std::byte*>(__builtin_frame_address(0)));
}

void simdgym_check_declare(std::byte* begin, uint64_t size, uint32_t is_undefined) {
  bounds->Declare(begin, size);
  if (is_undefined != 0) std::memset(begin, simdgym::harness::kPoison, size);
}

void simdgym_check_leave(uint64_t depth) { bounds->Leave(depth); }
