// Puts a hidden input into this process's memory.
#pragma once

#include <optional>
#include <vector>

#include "runner/harness/memory.h"
#include "runner/harness/rewrites/hidden_input.h"

namespace simdgym::harness {

class Placement {
 public:
  /// `memory` holds the captured input.
  Placement(Memory& memory, std::byte* spare) : memory_(memory), spare_(spare) {}

  /// Finds the next buffer in this process.
  void Add(const Buffer& buffer);

  const std::vector<Buffer>& buffers() const { return buffers_; }
  Buffer& buffer(int32_t index) { return buffers_[index]; }

  /// Where a buffer's offset 0 lies in the captured input, and where it lies now.
  std::byte* CapturedOrigin(int32_t buffer) const { return captured_origins_[buffer]; }
  std::byte* AddressOf(Place place) const { return origins_[place.buffer] + place.offset; }
  bool IsMoved(int32_t buffer) const { return origins_[buffer] != captured_origins_[buffer]; }

  /// Brings back the captured input.
  void Reset();
  void Move(HiddenInput::Move move);
  /// Reset, and then all of the input's changes.
  void Apply(const HiddenInput& input);

  /// The place of an address in the nearest of `input`'s allowed ranges, if one is near.
  std::optional<Place> Locate(const HiddenInput& input, const std::byte* address,
                              int64_t most_distance) const;

 private:
  Memory& memory_;
  std::byte* const spare_;
  std::vector<Buffer> buffers_;
  std::vector<std::byte*> captured_origins_;
  std::vector<std::byte*> origins_;
};

}  // namespace simdgym::harness
