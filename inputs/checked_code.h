// A kernel compiled so that it touches no memory itself: it reports each access, and each
// operation that C leaves undefined, to a hook.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "compiler/backend.h"
#include "inputs/flatten.h"
#include "inputs/slots.h"

namespace llvm::orc {
class LLJIT;
}

namespace simdgym::inputs {

/// The code's pointers are an object's number and an offset in it, which may be negative.
struct Address {
  static constexpr int kOffsetBits = 40;
  static constexpr int64_t kOrigin = int64_t{1} << (kOffsetBits - 1);

  static Address Of(uint64_t pointer) {
    return {(pointer >> kOffsetBits) - 1,
            static_cast<int64_t>(pointer % (uint64_t{1} << kOffsetBits)) - kOrigin};
  }
  uint64_t pointer() const { return ((object + 1) << kOffsetBits) + kOrigin + offset; }

  uint64_t object;
  int64_t offset;
};

/// A place in the code that calls the hook, with up to three values a, b and c.
struct Site {
  enum class Kind : uint8_t {
    /// Between address a and the scratch area.
    kLoad,
    kStore,
    /// c bytes to a: from address b, or of value b.
    kCopy,
    kSet,
    /// The hook returns the address of a * b new bytes.
    kAllocate,
    /// Addresses a and b are used as the ends of one range.
    kRange,
    kLoopHead,
    kLoopFoot,
    /// The operation that comes next is undefined, or cannot be checked.
    kFault,
  };
  Kind kind;
  int slot = -1;
  int bytes = 0;
  /// For the head and the foot of an innermost loop.
  int loop = -1;
  /// What is written or allocated here can be part of the output.
  bool is_result = false;
  /// For kFault: what the function does, and the number that an index had to stay below.
  std::string problem = {};
  int64_t extent = 0;
  /// The slots that may be to blame if something goes wrong here.
  std::vector<int> causes = {};
};

struct CheckedLoop {
  std::vector<int> causes;
  /// If none of these is read as an input, the loop has a constant bound.
  std::vector<int> bounds;
};

class CheckedCode {
 public:
  static constexpr int kScratchBytes = 256;
  using Hook = uint64_t (*)(void* context, uint32_t site, uint64_t a, uint64_t b, uint64_t c);

  static absl::StatusOr<std::unique_ptr<CheckedCode>> Compile(const FlatKernel& kernel,
                                                              Backend& backend);
  ~CheckedCode();

  void Run(Hook hook, void* context, void* scratch) const { entry_(hook, context, scratch); }

  /// The first objects, in the order of their numbers.
  std::vector<llvm::GlobalVariable*> variables;
  std::vector<Slot> slots;
  std::vector<Site> sites;
  std::vector<CheckedLoop> loops;
  /// See Flow.
  int free_depth = 0;
  std::vector<int64_t> thresholds;

 private:
  std::unique_ptr<llvm::orc::LLJIT> jit_;
  void (*entry_)(Hook, void*, void*) = nullptr;
};

}  // namespace simdgym::inputs
