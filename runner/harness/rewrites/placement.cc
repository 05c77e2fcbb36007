#include "runner/harness/rewrites/placement.h"

namespace simdgym::harness {

void Placement::Add(const Buffer& buffer) {
  const auto [holder, offset] = buffer.root;
  std::byte* origin =
      (holder == Place::kProgram ? memory_.code_area() : captured_origins_[holder]) + offset;
  if (holder != Place::kProgram)
    std::memcpy(static_cast<void*>(&origin), memory_.InputAt(origin), sizeof origin);
  buffers_.push_back(buffer);
  captured_origins_.push_back(origin);
  origins_.push_back(origin);
}

void Placement::Reset() {
  memory_.RestoreAll();
  origins_ = captured_origins_;
}

void Placement::Move(HiddenInput::Move move) {
  const Extent extent = buffers_[move.buffer].extent;
  origins_[move.buffer] = spare_ + move.to;
  std::memcpy(origins_[move.buffer] + extent.begin,
              memory_.InputAt(captured_origins_[move.buffer] + extent.begin), extent.size());
}

void Placement::Apply(const HiddenInput& input) {
  Reset();
  for (const HiddenInput::Move move : input.moves) Move(move);
  const std::byte* data = input.data.data();
  for (const HiddenInput::Range& patch : input.patches) {
    std::memcpy(AddressOf({patch.buffer, patch.extent.begin}), data, patch.extent.size());
    data += patch.extent.size();
  }
  for (const HiddenInput::Pointer& pointer : input.pointers) {
    const std::byte* target = AddressOf(pointer.target);
    std::memcpy(AddressOf(pointer.at), static_cast<const void*>(&target), sizeof target);
  }
}

std::optional<Place> Placement::Locate(const HiddenInput& input, const std::byte* address,
                                       int64_t most_distance) const {
  std::optional<Place> nearest;
  for (const HiddenInput::Range& range : input.allowed) {
    const int64_t offset = address - origins_[range.buffer];
    const int64_t distance =
        std::max({range.extent.begin - offset, offset + 1 - range.extent.end, int64_t{0}});
    if (distance > most_distance) continue;
    most_distance = distance;
    nearest = {range.buffer, offset};
  }
  return nearest;
}

}  // namespace simdgym::harness
