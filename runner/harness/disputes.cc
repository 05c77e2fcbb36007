#include "runner/harness/disputes.h"

#include <algorithm>
#include <cmath>

namespace simdgym::harness {
namespace {

using abi::ValueKind;

template <typename Value>
long double Read(const std::byte* bytes, size_t size = sizeof(Value)) {
  Value value = 0;
  std::memcpy(&value, bytes, std::min(size, sizeof value));
  return value;
}

}  // namespace

long double ValueAt(const std::byte* bytes, ValueKind kind) {
  if (kind == ValueKind::kFloat) return Read<float>(bytes);
  if (kind == ValueKind::kDouble) return Read<double>(bytes);
  if (kind == ValueKind::kLongDouble) return Read<long double>(bytes, SizeOf(kind));
  return Read<int32_t>(bytes);
}

std::vector<Dispute> DisputesWith(const Memory::Snapshot& expected, const Memory& memory,
                                  size_t most) {
  std::vector<Dispute> disputes;
  memory.ForEachDifference(
      expected, [&](const std::byte* address, const std::byte* saved) -> const std::byte* {
        const Element element = ElementAt(address);
        const Dispute dispute{element, ValueAt(saved - (address - element.address), element.kind),
                              ValueAt(element.address, element.kind)};
        // Which NaN comes out of an operation on two of them is not defined.
        if (!std::isnan(dispute.expected) || !std::isnan(dispute.actual))
          disputes.push_back(dispute);
        return disputes.size() < most ? element.address + SizeOf(element.kind) : nullptr;
      });
  return disputes;
}

}  // namespace simdgym::harness
