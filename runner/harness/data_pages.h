// The physical pages under a kernel's data, which can halve its speed; see docs/rewards.md.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runner/harness/memory.h"

namespace simdgym::harness {

class DataPages {
 public:
  /// Finds the pages that `call` uses, and restores the input. A kernel that uses very many gets
  /// none: over so many, luck evens out.
  void Find(Memory& memory, const std::function<void()>& call);

  /// For each new layout. Gives them other physical pages, with the same addresses and the same
  /// bytes. Returns false if it leaves them for this once.
  bool Move();

  /// After a measurement. Frees what Move has set aside.
  void Finish();

 private:
  std::vector<std::span<std::byte>> runs_;
  size_t bytes_ = 0;
  size_t layouts_ = 0;
  std::span<std::byte> spare_;
};

}  // namespace simdgym::harness
