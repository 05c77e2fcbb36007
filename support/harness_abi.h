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
enum class Slot : uint8_t { kBaseline, kVariant, kTracer };
/// Copies of the code in a slot. The CPU's predictors treat each address differently, so timing
/// takes turns among them.
inline constexpr size_t kCopies = 8;
inline constexpr size_t kSlotBytes = kCopies * (size_t{8} << 20);
inline constexpr size_t kCodeAreaBytes = 3 * kSlotBytes;
inline constexpr size_t kMaxPageBytes = size_t{64} << 10;

/// Where a replay leaves the kernel's return value.
inline constexpr const char* kResult = "simdgym.result";

/// Goes before the names of a source's static globals, which the program exports to images.
inline constexpr const char* kLocalPrefix = "simdgym.local.";

/// A survey counts at sites. A listed loop's site is its index, and the other sites follow.
inline constexpr uint32_t kMaxLoops = 1024;
inline constexpr uint32_t kMaxSites = 1 << 16;

/// The types that the traced baseline reports for what it stores.
enum class ValueKind : uint8_t { kInteger, kFloat, kDouble, kLongDouble };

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
#pragma GCC visibility pop
}
// NOLINTEND(readability-identifier-naming)
