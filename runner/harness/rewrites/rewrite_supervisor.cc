#include "runner/harness/rewrites/rewrite_supervisor.h"

#include <cerrno>

#include "runner/harness/guard.h"
#include "support/arch.h"

namespace simdgym::harness {
namespace {

using abi::Slot;

constexpr size_t kLineBytes = 64;

[[noreturn]] void Fail() { Interrupt({.problem = Problem::kWrongWhenTimed}); }

}  // namespace

Reply RewriteSupervisor::Prepare(RewriteChecker& checker, double time_limit_s) {
  Memory& memory = kernel_.memory();
  const std::vector<RewriteChecker::Passed> passed = checker.TakeTimedInputs();
  for (const RewriteChecker::Passed& each : passed) {
    checker.placement().Apply(each.input);
    inputs_.push_back({ChangesIn(memory), each.float_control});
  }
  memory.RestoreAll();
  scratch_.set_poisons(false);
  scratch_.Clear();
  scratch_.SealStack();
  return Guarded(time_limit_s * 3 * static_cast<double>(passed.size()), [&] {
    for (size_t turn = 0; turn < inputs_.size(); ++turn) NoteChanges(turn);
    // Only now are all the lines known that any call changes.
    for (size_t turn = 0; turn < inputs_.size(); ++turn) {
      UseInput(turn);
      Repeat(Slot::kVariant, 1);
      if (memory.Digest() != passed[turn].digest) Fail();
      inputs_[turn].digest = memory.DigestOfNoted();
    }
  });
}

std::vector<RewriteSupervisor::Change> RewriteSupervisor::ChangesIn(const Memory& memory) {
  std::vector<Change> changes;
  memory.ForEachChange([&](const std::byte* address, const std::byte* saved) {
    const size_t before = reinterpret_cast<uintptr_t>(address) % kLineBytes;
    auto* const line = const_cast<std::byte*>(address) - before;
    if (changes.empty() || changes.back().address + changes.back().hidden.size() != line)
      changes.push_back({line, {}, {}});
    Change& change = changes.back();
    change.captured.insert(change.captured.end(), saved - before, saved - before + kLineBytes);
    change.hidden.insert(change.hidden.end(), line, line + kLineBytes);
    return line + kLineBytes;
  });
  return changes;
}

void RewriteSupervisor::NoteChanges(size_t turn) {
  UseInput(turn);
  for (const Slot slot : {Slot::kBaseline, Slot::kVariant}) {
    Repeat(slot, 1);
    kernel_.memory().NoteChanges();
    scratch_.NoteUse();
  }
}

size_t RewriteSupervisor::UseInput(size_t turn) {
  const size_t number = turn % inputs_.size();
  const Input* const next = &inputs_[number];
  if (next == current_) return number;
  Memory& memory = kernel_.memory();
  if (current_ != nullptr) {
    for (const Change& change : current_->changes)
      memory.ChangeInput(change.address, change.captured);
  }
  for (const Change& change : next->changes) memory.ChangeInput(change.address, change.hidden);
  current_ = next;
  return number;
}

// The rewrite's own memory is restored only before its own calls, so that it alone bears the cost.
void RewriteSupervisor::Restore(Slot slot) {
  if (slot == Slot::kVariant) scratch_.ClearNoted();
  scratch_.ForgetBlocks();
  kernel_.memory().RestoreNoted();
  arch::ClearFloatFlags();
}

void RewriteSupervisor::Call(Slot slot, size_t copy) const {
  kernel_.CallOnStack(slot == Slot::kVariant ? scratch_.stack_top() : nullptr, slot, copy);
  errno = 0;
}

uint64_t RewriteSupervisor::TimeCall(Slot slot, size_t copy, bool checks) {
  Restore(slot);
  const uint64_t start = arch::Ticks();
  Call(slot, copy);
  const uint64_t ticks = arch::Ticks() - start;
  if (arch::FloatControl() != current_->float_control)
    Interrupt({.problem = Problem::kFloatControl});
  // Also after the baseline's call, so that both sides meet the same cache.
  if (checks && kernel_.memory().DigestOfNoted() != current_->digest && slot == Slot::kVariant)
    Fail();
  return ticks;
}

// Anything that is left could have carried a result from call to call.
void RewriteSupervisor::Finish() {
  Restore(Slot::kVariant);
  if (!kernel_.memory().IsAsInput() || !scratch_.IsClear()) Fail();
}

void RewriteSupervisor::Repeat(std::optional<Slot> slot, uint64_t count) {
  for (uint64_t i = 0; i < count; ++i) {
    Restore(slot.value_or(Slot::kVariant));
    if (slot) Call(*slot, 0);
  }
}

}  // namespace simdgym::harness
