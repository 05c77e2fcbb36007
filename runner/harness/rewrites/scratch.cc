#include "runner/harness/rewrites/scratch.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "runner/harness/guard.h"
#include "runner/harness/system.h"

namespace simdgym::harness {
namespace {

// As much as a program's stack usually has.
constexpr ptrdiff_t kStackLimitBytes = 8 << 20;
// For the libraries' frames, which are not seen.
constexpr ptrdiff_t kStackSlackBytes = 32 << 10;
constexpr size_t kMallocAlignment = 16;
constexpr size_t kNoteBytes = 512;
constexpr size_t kPageBytes = 4096;

Scratch* scratch = nullptr;

void* Malloc(size_t size) { return scratch->Allocate(size, kMallocAlignment); }
void* AlignedAlloc(size_t alignment, size_t size) { return scratch->Allocate(size, alignment); }
void* AlignedNew(size_t size, size_t alignment) { return scratch->Allocate(size, alignment); }
void* Realloc(void* pointer, size_t size) { return scratch->Reallocate(pointer, size); }
void Release(void* pointer) { scratch->Free(pointer); }

void* Calloc(size_t count, size_t each) {
  size_t size = 0;
  void* block = __builtin_mul_overflow(count, each, &size) ? nullptr : Malloc(size);
  return block == nullptr ? nullptr : std::memset(block, 0, size);
}

int PosixMemalign(void** block, size_t alignment, size_t size) {
  *block = scratch->Allocate(size, alignment);
  return *block == nullptr ? ENOMEM : 0;
}

template <typename Function>
void* AddressOf(Function* function) {
  return reinterpret_cast<void*>(function);
}

std::byte* RoundDown(const std::byte* address, size_t step) {
  return const_cast<std::byte*>(address) - reinterpret_cast<uintptr_t>(address) % step;
}

}  // namespace

Scratch::Scratch(std::span<std::byte> stack, size_t heap_bytes)
    : heap_(MapPages(heap_bytes), heap_bytes),
      stack_(stack),
      stack_top_(&stack[stack.size() / 2]),
      deepest_frame_(stack_top_) {
  scratch = this;
}

void Scratch::SetStatics(std::string_view initial, size_t bytes) {
  statics_ = {MapPages(bytes + kPageBytes), bytes};
  initial_statics_ = initial;
}

void* Scratch::Substitute(std::string_view symbol, bool for_rewrite) {
  const bool deletes = symbol.starts_with("_ZdlPv") || symbol.starts_with("_ZdaPv");
  baseline_frees_ |= !for_rewrite && (deletes || symbol == "free" || symbol == "realloc");
  if (deletes || symbol == "free") return AddressOf(Release);
  if (symbol.starts_with("_Znwm") || symbol.starts_with("_Znam"))
    return symbol.find("align_val") == std::string_view::npos ? AddressOf(Malloc)
                                                              : AddressOf(AlignedNew);
  if (symbol == "malloc") return AddressOf(Malloc);
  if (symbol == "calloc") return AddressOf(Calloc);
  if (symbol == "realloc") return AddressOf(Realloc);
  if (symbol == "aligned_alloc" || symbol == "memalign") return AddressOf(AlignedAlloc);
  if (symbol == "posix_memalign") return AddressOf(PosixMemalign);
  return symbol == abi::kStatics ? statics_.data() : nullptr;
}

bool Scratch::Holds(const std::byte* address) const {
  return (heap_.data() <= address && address < heap_.data() + heap_.size()) ||
         (stack_.data() <= address && address < stack_.data() + stack_.size());
}

std::string Scratch::LiveBlocks() const {
  std::string bytes;
  for (const Block& block : blocks_) {
    if (!block.is_live) continue;
    Append(bytes, block.begin);
    bytes.append(reinterpret_cast<const char*>(block.begin), block.size);
  }
  return bytes;
}

bool Scratch::NoteStackUse(const std::byte* frame) {
  if (stack_top_ - frame > kStackLimitBytes) return false;
  deepest_frame_ = std::min(deepest_frame_, frame);
  return true;
}

void Scratch::SealStack() const {
  Protect(Areas().back().data() - kStackLimitBytes, kStackLimitBytes, PROT_NONE);
}

// Freed blocks are reused only from the top, so a block keeps its place for the whole call.
void* Scratch::Allocate(size_t size, size_t alignment) {
  const size_t used =
      blocks_.empty() ? 0 : blocks_.back().begin + blocks_.back().size - heap_.data();
  if (!std::has_single_bit(alignment) || alignment > kPageBytes) return nullptr;
  alignment = std::max(alignment, kMallocAlignment);
  const size_t begin = (used + kMallocAlignment + alignment - 1) / alignment * alignment;
  if (begin > heap_.size() || size > heap_.size() - begin) return nullptr;
  heap_used_ = std::max(heap_used_, begin + size);
  blocks_.push_back({&heap_[begin], size, true});
  return poisons_ ? std::memset(&heap_[begin], kPoison, size) : &heap_[begin];
}

Scratch::Block* Scratch::Find(const void* pointer) {
  const auto* address = static_cast<const std::byte*>(pointer);
  const auto block = std::ranges::lower_bound(blocks_, address, {}, &Block::begin);
  if (block != blocks_.end() && block->begin == address && block->is_live) return &*block;
  if (Holds(address) || !baseline_frees_)
    Interrupt({.problem = Problem::kSignal, .number = SIGABRT});
  return nullptr;
}

void Scratch::Free(void* pointer) {
  if (pointer == nullptr) return;
  Block* block = Find(pointer);
  if (block == nullptr) {
    std::free(pointer);
    return;
  }
  block->is_live = false;
  ++frees_;
  while (!blocks_.empty() && !blocks_.back().is_live) blocks_.pop_back();
}

void* Scratch::Reallocate(void* pointer, size_t size) {
  if (pointer == nullptr) return Malloc(size);
  const Block* block = Find(pointer);
  if (block == nullptr) return std::realloc(pointer, size);
  const size_t kept = std::min(size, block->size);
  void* moved = Malloc(size);
  if (moved == nullptr) return nullptr;
  std::memcpy(moved, pointer, kept);
  Free(pointer);
  return moved;
}

std::array<std::span<std::byte>, 3> Scratch::Areas() const {
  std::byte* const bottom = RoundDown(deepest_frame_ - kStackSlackBytes, abi::kMaxPageBytes);
  return {statics_, heap_.first(heap_used_), std::span(bottom, stack_top_)};
}

void Scratch::Reset(std::span<std::byte> bytes) const {
  std::ranges::fill(bytes, std::byte{0});
  const size_t offset = bytes.data() - statics_.data();
  if (offset < initial_statics_.size())
    initial_statics_.copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), offset);
}

bool Scratch::IsReset(std::span<std::byte> bytes) const {
  std::string_view rest(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (const size_t offset = bytes.data() - statics_.data(); offset < initial_statics_.size()) {
    const std::string_view initial = std::string_view(initial_statics_).substr(offset, rest.size());
    if (!rest.starts_with(initial)) return false;
    rest.remove_prefix(initial.size());
  }
  return rest.empty() || (rest.front() == 0 && rest.starts_with(rest.substr(1)));
}

void Scratch::Clear() {
  blocks_.clear();
  for (const std::span<std::byte> area : Areas()) {
    for (size_t at = 0; at < area.size(); at += kPageBytes) {
      // Reading a page that was never written takes no memory.
      const auto page = area.subspan(at, std::min(kPageBytes, area.size() - at));
      if (!IsReset(page)) Reset(page);
    }
  }
}

void Scratch::NoteUse() {
  for (const std::span<std::byte> area : Areas()) {
    for (size_t at = 0; at < area.size(); at += kNoteBytes) {
      if (IsReset(area.subspan(at, std::min(kNoteBytes, area.size() - at)))) continue;
      // With its neighbours, where a saved register may have been zero by chance.
      const size_t begin = at - std::min(at, kNoteBytes);
      noted_.push_back(area.subspan(begin, std::min(area.size(), at + 2 * kNoteBytes) - begin));
    }
  }
  std::ranges::sort(noted_, {}, [](std::span<std::byte> run) { return run.data(); });
  for (const std::span<std::byte> run : std::exchange(noted_, {})) {
    std::byte* const end = noted_.empty() ? nullptr : std::to_address(noted_.back().end());
    if (end < run.data()) {
      noted_.push_back(run);
    } else {
      noted_.back() = {noted_.back().data(), std::max(end, std::to_address(run.end()))};
    }
  }
}

void Scratch::ClearNoted() {
  for (const std::span<std::byte> run : noted_) Reset(run);
}

bool Scratch::IsClear() const {
  return std::ranges::all_of(Areas(), [&](std::span<std::byte> area) { return IsReset(area); });
}

}  // namespace simdgym::harness
