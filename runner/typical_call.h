// Chooses the call that stands for a program's work. docs/datasets.md gives the rule.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace simdgym {

/// `work` has each call's, in order. `one_off_work` is set if the first call with any work ran code
/// that no other call ran, and says how much of its work that was. Returns a position in `work`.
size_t TypicalCall(std::span<const uint64_t> work, std::optional<uint64_t> one_off_work);

}  // namespace simdgym
