// What generated code (compiler/) and the harness that runs it (runner/) agree on.
#pragma once

#include <cstddef>
#include <cstdint>

namespace simdgym::abi {

/// Calls `function`, which has the kernel's signature, `count` times on the captured arguments.
using Replay = void (*)(void* function, uint64_t count);

/// Images are loaded into slots of this area, which lies in the program so that its globals are
/// within 32-bit reach.
inline constexpr const char* kCodeArea = "simdgym.code_area";
/// kChecked holds a rewrite's checked copy, or the reference; see docs/rewrites.md.
enum class Slot : uint8_t { kBaseline, kVariant, kTracer, kChecked };
/// Copies of the code in a slot. The CPU's predictors treat each address differently, so timing
/// takes turns among them.
inline constexpr size_t kCopies = 8;
inline constexpr size_t kSlotBytes = kCopies * (size_t{8} << 20);
inline constexpr size_t kCodeAreaBytes = 3 * kSlotBytes;
inline constexpr size_t kMaxPageBytes = size_t{64} << 10;

/// The code that is never timed has one copy, and half the room.
constexpr size_t CopiesIn(Slot slot) { return slot < Slot::kTracer ? kCopies : 1; }
constexpr size_t BytesOf(Slot slot) { return slot < Slot::kTracer ? kSlotBytes : kSlotBytes / 2; }
constexpr size_t OffsetOf(Slot slot) {
  return slot == Slot::kChecked ? kCodeAreaBytes - BytesOf(slot)
                                : static_cast<size_t>(slot) * kSlotBytes;
}

/// Where a replay finds the kernel's arguments, and leaves its return value.
inline constexpr const char* kArguments = "simdgym.arguments";
inline constexpr const char* kResult = "simdgym.result";

/// Goes before the names of a source's static globals, which the program exports to images.
inline constexpr const char* kLocalPrefix = "simdgym.local.";

/// A survey counts at sites. A listed loop's site is its index, and the other sites follow.
inline constexpr uint32_t kMaxLoops = 1024;
inline constexpr uint32_t kMaxSites = 1 << 16;

/// The types that the traced baseline reports for what it stores.
enum class ValueKind : uint8_t { kInteger, kFloat, kDouble, kLongDouble };

/// What messages call the hidden first argument of a function that returns a struct.
inline constexpr const char* kReturnedStruct = "the returned struct";

/// The import that stands for all of a rewrite's own static variables.
inline constexpr const char* kStatics = "simdgym.statics";

/// What is read or written. kBytes is a block of unknown type.
enum class Type : uint8_t { kBytes, kInteger, kBool, kFloat, kDouble, kLongDouble, kPointer };

/// What the reference and a rewrite's checked copy say of an access. It is passed as one integer.
struct Access {
  Type type;
  uint8_t element_bytes;
  uint8_t alignment_log;
  bool writes : 1;
  // Only the reference sets the rest.
  /// The value helps to decide when a loop ends, or is part of an address.
  bool bounds : 1;
  bool addresses : 1;
  bool is_signed : 1;
  /// The address changes within a loop, or else lies at a constant distance from its base.
  bool varies : 1;
  bool has_fixed_offset : 1;
  /// It reads one of the kernel's arguments.
  bool is_argument : 1;
  /// It is no access: the address is passed to code that reports none.
  bool escapes : 1;
};

/// The reference's counters, each kind in a section of its own: of operations that C leaves
/// undefined, of the ways out of branches, and of comparisons that came out less, equal or greater.
enum class Counter : uint8_t { kUndefined, kBranch, kComparison };
inline constexpr uint32_t kCountersOfKind = 1 << 12;
inline constexpr uint32_t kCounters = 3 * kCountersOfKind;

}  // namespace simdgym::abi

// Defined by the harness and used, by name, in generated code.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
#pragma GCC visibility push(default)
/// Counts a call of the kernel. Nonzero for the one to capture.
int simdgym_should_capture();
/// Takes the process over, once the arguments are stored.
[[noreturn]] void simdgym_capture(simdgym::abi::Replay replay, std::byte* code_area);
/// In a survey: the kernel has returned; a site was passed, which is this much work.
void simdgym_end_call();
void simdgym_count(uint32_t site, uint32_t work);

/// Follows code that may set the rounding mode, so that the verifier can overrule it.
void simdgym_keep_rounding();

/// C lets fmax and fmin of two zeros be either. With this set, the tracer takes the negative one.
extern bool simdgym_trace_negative_zero;
void simdgym_trace_store(void* address, uint64_t size, uint32_t kind);
void simdgym_trace_copy(void* destination, const void* source, uint64_t size);
/// A sum over the blocks run and the addresses used: equal sums mean equal work.
extern uint64_t simdgym_trace_signature;

/// Both come before an access. `base` is the pointer that the address was computed from, or null.
/// `base_bytes` is the size of the variable that it is, or 0.
void simdgym_reference_access(uint32_t site, uint32_t access, std::byte* address, uint64_t size,
                              std::byte* base, uint64_t base_bytes);
void simdgym_check_access(uint32_t site, uint32_t access, std::byte* address, uint64_t size,
                          std::byte* base, uint64_t base_bytes);

/// See ReferenceWatcher.
void simdgym_reference_variable(std::byte* begin, uint64_t size);
void simdgym_reference_threshold(double threshold);
void simdgym_reference_other_memory();
// NOLINTNEXTLINE(modernize-avoid-c-arrays): generated code indexes it
extern uint32_t simdgym_reference_counters[simdgym::abi::kCounters];

/// A checked function enters, declares the variables that it may use, and leaves.
uint64_t simdgym_check_enter();
void simdgym_check_declare(std::byte* begin, uint64_t size, uint32_t is_undefined);
void simdgym_check_leave(uint64_t depth);
#pragma GCC visibility pop
}
// NOLINTEND(readability-identifier-naming)
