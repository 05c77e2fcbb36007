// What the server and the harness inside a kernel's program say to each other, over a Channel.
// These are plain structs, since the harness may not use the program's heap.
//
// The server sends a StartRequest, and the harness a Reply once it has captured the call. After
// that each Request gets one Reply.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "runner/statistics.h"
#include "support/harness_abi.h"

namespace simdgym::harness {

/// High enough to leave the program the descriptors that it would have had.
inline constexpr int kChannelFd = 100;

/// Part of every stored verdict's key. Raise it when earlier verdicts may have been mistaken.
inline constexpr uint32_t kVerifierVersion = 1;
inline constexpr uint32_t kRewriteCheckerVersion = 1;

enum class Purpose : uint8_t {
  kCapture,
  /// These two are surveys, which need a program with counters. The harness sends any number of
  /// Replies, each followed by a SurveyReport, and then ends the program.
  kChooseCall,
  kCountCall,
};

/// What a survey has found so far. The paths of the loaded libraries follow, each ending in a zero
/// byte.
struct SurveyReport {
  /// From 1.
  uint32_t call;
  uint32_t calls_seen;
  bool is_last;
  std::array<uint64_t, abi::kMaxLoops> iterations;
};

struct StartRequest {
  Purpose purpose;
  uint64_t skipped_calls;
  uint64_t memory_limit_bytes;
};

enum class Operation : uint8_t {
  /// An image follows.
  kLoad,
  /// Runs the baseline, records its output, and plans how to time it.
  kRunBaseline,
  /// Runs the variant and compares its output.
  kVerify,
  /// The reply is followed by Samples. If there are none, the core is not quiet, and the harness
  /// waits to be moved to another.
  kMeasure,
  /// Goes on with that measurement, and replies in the same way.
  kResume,

  /// The rest is for rewrites. This one comes before any image. The first bytes of the rewrite's
  /// statics follow, and `count` is their size.
  kBeginRewrite,
  /// The reply is followed by an InputLayout, and for kSendInput by HiddenInput number `count`.
  kFindInputs,
  kSendInput,
  /// In another process, these two are followed by the same.
  kUseLayout,
  kCheckInput,
  /// After all inputs, and before kMeasure.
  kPrepareTiming,
  /// Makes `count` calls of a slot, or only what comes between them.
  kRepeat,
  kRepeatWithoutCalls,
};

struct Request {
  Operation operation;
  abi::Slot slot = abi::Slot::kBaseline;
  /// For one call of the kernel.
  double time_limit_s = 0;
  bool may_round_differently = false;
  /// The variant's slot is not used; the baseline is timed alone.
  bool baseline_only = false;
  Goal goal = {};
  QuietLevel quiet_level = {};
  uint64_t count = 0;
  /// For kFindInputs. A baseline that says `restrict` gets no overlapping ones.
  uint64_t seed = 0;
  bool may_overlap = false;
  bool returns_struct = false;
};

enum class Problem : uint8_t {
  kNone,
  /// `number` is the signal.
  kSignal,
  kTimeLimit,
  /// `number` is the system call.
  kSystemCall,
  kOtherThreads,
  kOutOfMemory,
  /// The program ended; `number` is how often it had called the function.
  kNotCalled,
  /// The baseline does not repeat its own output; see `difference`.
  kUnrepeatable,
  kWrongOutput,
  /// `number` is the index of an import.
  kUnknownSymbol,

  /// Of a rewrite. `number` is 1 for a write; `difference.buffer` is set if one is near.
  kOutOfBounds,
  /// `number` is the alignment that it assumes.
  kMisaligned,
  kTooMuchWork,
  /// It leaves another rounding or flush mode, or other blocks on the heap, than the baseline.
  kFloatControl,
  kOtherBlocks,
  kWrongWhenTimed,
  /// Of a kernel: the baseline runs cleanly on no input but the captured one.
  kNoOtherInput,
  /// `number` is the limit in MB.
  kInputTooLarge,
};

struct Difference {
  enum class Area : uint8_t { kGlobal, kHeap, kStack };
  Area area;
  /// From the start of the code area.
  int64_t offset;
  abi::ValueKind kind;
  double expected;
  double actual;
  /// For a rewrite, these take the place of the two values. -1 means no buffer.
  int32_t buffer = -1;
  int64_t buffer_offset = 0;
};

struct Reply {
  Problem problem = Problem::kNone;
  int64_t number = 0;
  Difference difference = {};
  /// One call of the baseline, roughly.
  double baseline_ns = 0;
};

/// An image is this header, then its code and constants, its Fixups, and its imports' names, each
/// ending in a zero byte.
struct ImageHeader {
  /// The slot's address when the program is loaded at 0.
  uint64_t linked_at;
  /// The content is the slot's copies, which are of equal size. This is the function's place in
  /// each.
  uint32_t entry;
  uint32_t content_bytes;
  uint32_t fixup_count;
};

/// A 64-bit address in the image that depends on where things were loaded.
struct Fixup {
  static constexpr int32_t kInProgram = -1;
  uint32_t offset;
  /// The index of the symbol whose address to add, or kInProgram for the program's load address.
  int32_t import;
};

template <typename Plain>
void Append(std::string& bytes, const Plain& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// `bytes` must be long enough.
template <typename Plain>
Plain Take(std::string_view& bytes) {
  Plain value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

}  // namespace simdgym::harness
