// The captured call, and the code that can stand in for its function.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <string_view>

#include "runner/harness/memory.h"
#include "runner/harness/protocol.h"

namespace simdgym::harness {

class Kernel {
 public:
  Kernel(abi::Replay replay, std::byte* code_area, Memory& memory)
      : replay_(replay), code_area_(code_area), memory_(memory) {}

  Memory& memory() { return memory_; }

  /// What later images get in place of a library's symbol, unless it gives null.
  using Substitutes = std::function<void*(std::string_view symbol, abi::Slot slot)>;
  void set_substitutes(Substitutes substitutes) { substitutes_ = std::move(substitutes); }

  Reply Load(abi::Slot slot, std::string_view image);

  /// Calls a slot's function `count` times on the memory as it is. Use it under Guarded.
  [[gnu::always_inline]] void Call(abi::Slot slot, uint64_t count, size_t copy = 0) const {
    const Loaded& loaded = loaded_[static_cast<size_t>(slot)];
    replay_(loaded.entry + copy * loaded.copy_bytes, count);
  }

  /// One call, with the stack pointer lowered to `top` unless that is null.
  void CallOnStack(const std::byte* top, abi::Slot slot, size_t copy) const;

  /// For an image that takes the captured arguments itself.
  void RunAlone(abi::Slot slot) const;

  /// One call of the tracer on the memory as it is. Returns the signature of its work.
  uint64_t Trace() const;

  /// One guarded call from the captured input. The reply has its time as `baseline_ns`.
  /// `rounding` is a mode of fesetround, or kProgramRounding.
  static constexpr int kProgramRounding = -1;
  Reply RunFromInput(abi::Slot slot, double time_limit_s, int rounding = kProgramRounding);
  /// The same for `call`, on the memory as it is.
  static Reply Run(double time_limit_s, int rounding, const std::function<void()>& call);

 private:
  struct Loaded {
    std::byte* entry;
    size_t copy_bytes;
  };

  abi::Replay replay_;
  std::byte* code_area_;
  Memory& memory_;
  std::array<Loaded, 4> loaded_{};
  Substitutes substitutes_;
};

/// The clock for budgets.
double NowNs();

}  // namespace simdgym::harness
