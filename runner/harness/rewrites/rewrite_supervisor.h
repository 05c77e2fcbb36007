// Makes each timed call of a rewrite start from the same state, and checks what it leaves.
#pragma once

#include "runner/harness/rewrites/rewrite_checker.h"

namespace simdgym::harness {

class RewriteSupervisor : public Supervisor {
 public:
  RewriteSupervisor(Kernel& kernel, Scratch& scratch) : kernel_(kernel), scratch_(scratch) {}

  /// Learns what the calls change, so that restoring it is quick.
  Reply Prepare(RewriteChecker& checker, double time_limit_s);

  size_t UseInput(size_t turn) override;
  uint64_t TimeCall(abi::Slot slot, size_t copy, bool checks) override;
  void Finish() override;

  /// Calls with no clock inside this process, for the server to time. Without a `slot`, it only
  /// restores what it would for the rewrite.
  void Repeat(std::optional<abi::Slot> slot, uint64_t count);

 private:
  struct Change {
    std::byte* address;
    std::vector<std::byte> captured;
    std::vector<std::byte> hidden;
  };
  struct Input {
    std::vector<Change> changes;
    uint32_t float_control;
    // Of the lines that calls change, after one of the rewrite.
    uint64_t digest = 0;
  };

  static std::vector<Change> ChangesIn(const Memory& memory);
  void NoteChanges(size_t turn);
  void Restore(abi::Slot slot);
  void Call(abi::Slot slot, size_t copy) const;

  Kernel& kernel_;
  Scratch& scratch_;
  std::vector<Input> inputs_;
  const Input* current_ = nullptr;
};

}  // namespace simdgym::harness
