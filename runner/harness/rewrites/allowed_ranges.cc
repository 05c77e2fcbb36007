#include "runner/harness/rewrites/allowed_ranges.h"

namespace simdgym::harness {
namespace {

constexpr int64_t kMemberBytes = 64;

// `room` is set if the values decide what is touched, so that the true size is unknown.
Extent Allowed(Extent touched, const Buffer& buffer, const BufferUse& use,
               std::optional<Extent> room) {
  const Extent captured = buffer.extent;
  if (buffer.is_variable) return touched.With(captured);
  // A struct, whose other members a rewrite may read, and at another time.
  if (!use.has_array || use.holds_pointers)
    return touched.With(captured).With({0, captured.end + kMemberBytes});
  if (use.is_searched)
    return touched.With({std::min<int64_t>(captured.begin, 0), captured.end + kSearchRoomBytes});
  if (room) return touched.With(*room);
  if (touched.size() == 0) touched = captured;
  const int64_t record = use.RecordBytes();
  return {std::min<int64_t>(touched.begin, 0),
          touched.end +
              (record - (touched.end - std::min<int64_t>(touched.begin, 0)) % record) % record};
}

}  // namespace

void SetAllowedRanges(std::vector<DrawnInput>& inputs, const std::vector<Buffer>& buffers,
                      const std::vector<BufferUse>& uses) {
  std::vector<Extent> widest(buffers.size());
  std::vector<bool> is_exact(buffers.size(), true);
  const auto& captured = inputs.front().input.allowed;
  for (const DrawnInput& drawn : inputs) {
    if (drawn.input.facts.kind > InputKind::kOtherValues || drawn.has_other_sizes) continue;
    for (const auto& [buffer, extent, kind] : drawn.input.allowed) {
      widest[buffer] = widest[buffer].With(extent);
      if (buffer >= std::ssize(captured) || extent != captured[buffer].extent)
        is_exact[buffer] = false;
    }
  }
  for (DrawnInput& drawn : inputs) {
    for (auto& [buffer, extent, kind] : drawn.input.allowed) {
      std::optional<Extent> room;
      if (!is_exact[buffer] || drawn.input.facts.kind == InputKind::kOverlapping)
        room = widest[buffer].With(drawn.limits[buffer]);
      extent = Allowed(extent, buffers[buffer], uses[buffer], room);
    }
  }
}

}  // namespace simdgym::harness
