#include "runner/harness/shadow.h"

#include <array>
#include <unordered_map>

uint64_t simdgym_trace_signature = 0;
bool simdgym_trace_negative_zero = false;

namespace simdgym::harness {
namespace {

// A byte's mark holds its value's kind and, above that, its position in the value.
using Mark = uint8_t;
constexpr int kKindBits = 2;
constexpr size_t kPageBytes = 4096;

Mark& MarkOf(const std::byte* address) {
  struct Recent {
    uintptr_t page = 0;
    Mark* marks = nullptr;
  };
  static std::array<Recent, 251> recent;
  static std::unordered_map<uintptr_t, std::array<Mark, kPageBytes>> pages;
  const auto number = reinterpret_cast<uintptr_t>(address);
  const uintptr_t page = number / kPageBytes;
  Recent& entry = recent[page % recent.size()];
  if (entry.marks == nullptr || entry.page != page) entry = {page, pages[page].data()};
  return entry.marks[number % kPageBytes];
}

}  // namespace

size_t SizeOf(abi::ValueKind kind) {
  constexpr std::array<size_t, 4> kSizes = {4, 4, 8, 10};
  return kSizes[static_cast<size_t>(kind)];
}

Element ElementAt(const std::byte* address) {
  const Mark mark = MarkOf(address);
  const auto kind = static_cast<abi::ValueKind>(mark % (1 << kKindBits));
  if (kind != abi::ValueKind::kInteger) return {address - (mark >> kKindBits), kind};
  return {address - reinterpret_cast<uintptr_t>(address) % SizeOf(kind), kind};
}

}  // namespace simdgym::harness

using simdgym::harness::Mark;
using simdgym::harness::MarkOf;

void simdgym_trace_store(void* address, uint64_t size, uint32_t kind) {
  const size_t element = simdgym::harness::SizeOf(static_cast<simdgym::abi::ValueKind>(kind));
  Mark* mark = nullptr;
  for (size_t i = 0, position = 0; i < size; ++i) {
    const std::byte* byte = static_cast<std::byte*>(address) + i;
    const bool new_page = reinterpret_cast<uintptr_t>(byte) % simdgym::harness::kPageBytes == 0;
    mark = i == 0 || new_page ? &MarkOf(byte) : mark + 1;
    *mark = static_cast<Mark>(kind | position << simdgym::harness::kKindBits);
    if (++position == element) position = 0;
  }
}

void simdgym_trace_copy(void* destination, const void* source, uint64_t size) {
  const bool backwards = destination > source;  // The two may overlap.
  for (size_t n = 0; n < size; ++n) {
    const size_t i = backwards ? size - 1 - n : n;
    const Mark mark = MarkOf(static_cast<const std::byte*>(source) + i);
    MarkOf(static_cast<std::byte*>(destination) + i) = mark;
  }
}
