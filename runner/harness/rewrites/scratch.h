// The memory that a rewrite has for itself: its static variables, its heap and its stack. None of
// it is output, and none of it lasts from one call to the next.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace simdgym::harness {

/// A process has one.
class Scratch {
 public:
  struct Block {
    std::byte* begin;
    size_t size;
    bool is_live;
  };

  /// The rewrite's stack is the lower half of the harness's own `stack`.
  Scratch(std::span<std::byte> stack, size_t heap_bytes);

  /// The statics start as `initial`, followed by zeros.
  void SetStatics(std::string_view initial, size_t bytes);

  /// What stands in for a library's symbol, or null. The baseline allocates here too, so that
  /// allocating costs both sides the same.
  void* Substitute(std::string_view symbol, bool for_rewrite);

  /// Whether it lies in the heap or anywhere on the harness's stack.
  bool Holds(const std::byte* address) const;

  /// Ordered by address.
  const std::vector<Block>& blocks() const { return blocks_; }
  /// Rises whenever a block is freed.
  size_t frees() const { return frees_; }
  /// The places and the content of the live blocks.
  std::string LiveBlocks() const;

  /// New blocks then hold a pattern, so that reading one before writing it shows.
  void set_poisons(bool poisons) { poisons_ = poisons; }

  std::byte* stack_top() const { return stack_top_; }
  /// False if the stack has overflowed.
  bool NoteStackUse(const std::byte* frame);
  /// Makes the stack below its deepest use so far unusable.
  void SealStack() const;

  void Clear();
  void ForgetBlocks() { blocks_.clear(); }

  /// Adds what is now in use to what ClearNoted clears.
  void NoteUse();
  void ClearNoted();
  bool IsClear() const;

  void* Allocate(size_t size, size_t alignment);
  void Free(void* pointer);
  void* Reallocate(void* pointer, size_t size);

 private:
  std::array<std::span<std::byte>, 3> Areas() const;
  void Reset(std::span<std::byte> bytes) const;
  bool IsReset(std::span<std::byte> bytes) const;
  Block* Find(const void* pointer);

  std::span<std::byte> statics_;
  std::string initial_statics_;
  std::span<std::byte> heap_;
  size_t heap_used_ = 0;
  std::vector<Block> blocks_;
  size_t frees_ = 0;
  bool poisons_ = false;
  // Only then may a block of the program's own be freed.
  bool baseline_frees_ = false;
  const std::span<std::byte> stack_;
  std::byte* const stack_top_;
  const std::byte* deepest_frame_;
  std::vector<std::span<std::byte>> noted_;
};

/// Fills memory that C leaves undefined: huge as a float, and far away as an index.
inline constexpr int kPoison = 0x7a;

}  // namespace simdgym::harness
