// Stops the checked copy of a rewrite before it touches memory that is not its own.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "runner/harness/rewrites/placement.h"
#include "runner/harness/rewrites/scratch.h"

namespace simdgym::harness {

/// A process has one. Its hooks end a guarded call with kOutOfBounds, kMisaligned or kTooMuchWork.
class Bounds {
 public:
  Bounds(const Memory& memory, const Placement& placement, Scratch& scratch);

  /// Call it once `input` is in place. With `allows_program`, all the program's memory is allowed.
  void Begin(const HiddenInput& input, bool allows_program, uint64_t most_work);

  void Check(uint32_t site, abi::Access access, const std::byte* address, uint64_t size,
             const std::byte* base, uint64_t base_bytes);
  size_t Enter(const std::byte* frame);
  void Declare(std::byte* begin, uint64_t size);
  void Leave(size_t depth);

 private:
  struct Span {
    const std::byte* begin = nullptr;
    const std::byte* end = nullptr;

    bool Holds(const std::byte* address, uint64_t size) const {
      return begin <= address && address <= end && size <= static_cast<uint64_t>(end - address);
    }
  };
  // The span that a site last touched. It holds while no span has ended since.
  struct Recent {
    Span span;
    size_t endings = 0;
  };

  Span Find(const std::byte* address, uint64_t size, bool writes) const;
  [[noreturn]] void Fail(Problem problem, int64_t number, const std::byte* address) const;

  const Memory& memory_;
  const Placement& placement_;
  Scratch& scratch_;
  const HiddenInput* input_ = nullptr;
  bool allows_program_ = false;
  uint64_t work_left_ = 0;
  // Sorted, and apart from each other.
  std::vector<Span> allowed_;
  // The variables of the functions that are running.
  std::vector<Span> declared_;
  size_t endings_ = 0;
  std::array<Recent, 1024> recent_;
};

}  // namespace simdgym::harness
