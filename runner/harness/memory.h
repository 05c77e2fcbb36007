// The program's writable memory, which is the kernel's input and its output.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "runner/harness/protocol.h"

namespace simdgym::harness {

class Memory {
 public:
  /// A copy of all regions, one after the other.
  using Snapshot = std::vector<std::byte>;

  /// `maps` is /proc/self/maps from before the harness allocated anything. The stack below
  /// `stack_pointer` and the harness's own variables are left out.
  Memory(std::string_view maps, std::byte* stack_pointer, std::byte* code_area);

  /// Takes the present state as the input.
  void CaptureInput();
  Snapshot TakeSnapshot() const;

  /// How far the heap has grown since CaptureInput.
  size_t HeapGrowth() const;

  /// Brings back the input, wherever it was changed.
  void RestoreAll();

  /// Adds the cache lines that now differ from the input to those that RestoreNoted brings back.
  void NoteChanges();
  void RestoreNoted();

  bool Equals(const Snapshot& snapshot) const;

  /// Calls `visit` with the address of each byte that differs from `snapshot`, and of its copy
  /// there. `visit` returns the address from which to go on, or null to stop.
  using Visitor = std::function<const std::byte*(const std::byte*, const std::byte*)>;
  void ForEachDifference(const Snapshot& snapshot, const Visitor& visit) const;

  /// Fills in the area and the offset.
  void Locate(const std::byte* address, Difference& difference) const;

 private:
  struct Region {
    std::byte* begin;
    size_t size;
    Difference::Area area;
    size_t snapshot_offset = 0;
  };
  struct Run {
    std::byte* begin;
    size_t size;
    size_t snapshot_offset;
  };

  void AddRegion(std::byte* begin, std::byte* end, Difference::Area area);

  std::byte* code_area_;
  std::byte* heap_end_ = nullptr;
  std::vector<Region> regions_;
  size_t total_bytes_ = 0;
  Snapshot input_;
  std::vector<bool> line_noted_;
  std::vector<Run> noted_;
};

}  // namespace simdgym::harness
