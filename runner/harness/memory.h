// The program's writable memory, which is the kernel's input and its output.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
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
  void CopyTo(Snapshot& snapshot) const;

  /// More memory, from the next CaptureInput on.
  void AddRegion(std::byte* begin, std::byte* end, Difference::Area area, bool is_private = true);
  /// The regions that are neither shared nor executable.
  std::vector<std::span<std::byte>> PrivateRegions() const;
  size_t total_bytes() const { return total_bytes_; }
  std::byte* code_area() const { return code_area_; }

  /// The region, or else the read-only mapping, that holds `address`. Empty if there is none.
  std::span<const std::byte> RegionAround(const std::byte* address) const;
  std::span<const std::byte> ConstantsAround(const std::byte* address) const;
  /// Whether it lies in the program's own file, and so keeps its distance from the code area.
  bool IsInProgram(const std::byte* address) const;

  /// A byte's copy. For a byte outside the regions, that is the byte itself.
  const std::byte* SavedAt(const Snapshot& snapshot, const std::byte* address) const;
  const std::byte* InputAt(const std::byte* address) const { return SavedAt(input_, address); }

  /// Writes to the memory and to the input. The bytes may span regions that touch.
  void ChangeInput(std::byte* address, std::span<const std::byte> bytes);

  /// How far the heap has grown since CaptureInput.
  size_t HeapGrowth() const;

  /// Brings back the input, wherever it was changed.
  void RestoreAll();

  /// Adds the cache lines that now differ from the input to those that RestoreNoted brings back.
  void NoteChanges();
  void RestoreNoted();

  bool Equals(const Snapshot& snapshot) const;
  bool IsAsInput() const { return Equals(input_); }

  /// Hashes of all regions, and of the lines that RestoreNoted brings back.
  uint64_t Digest() const;
  uint64_t DigestOfNoted() const;

  /// Calls `visit` with the address of each byte that differs from `snapshot`, and of its copy
  /// there. `visit` returns the address from which to go on, or null to stop.
  using Visitor = std::function<const std::byte*(const std::byte*, const std::byte*)>;
  void ForEachDifference(const Snapshot& snapshot, const Visitor& visit) const;
  void ForEachChange(const Visitor& visit) const { ForEachDifference(input_, visit); }

  /// Fills in the area and the offset.
  void Locate(const std::byte* address, Difference& difference) const;

 private:
  struct Region {
    std::byte* begin;
    size_t size;
    Difference::Area area;
    bool is_private;
    size_t snapshot_offset = 0;
  };
  struct Run {
    std::byte* begin;
    size_t size;
    size_t snapshot_offset;
  };

  const Region* Find(const std::byte* address) const;

  std::byte* code_area_;
  std::span<const std::byte> program_;
  std::vector<std::span<const std::byte>> constants_;
  std::byte* heap_end_ = nullptr;
  std::vector<Region> regions_;
  size_t total_bytes_ = 0;
  Snapshot input_;
  std::vector<bool> line_noted_;
  std::vector<Run> noted_;
};

}  // namespace simdgym::harness
