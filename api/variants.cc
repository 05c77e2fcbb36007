#include "api/variants.h"

#include <algorithm>

#include "api/actions.h"

namespace simdgym {
namespace {

absl::Status CheckTunable(int index, const v1::ListLoopsResponse& listing) {
  if (listing.file().ends_with(".ll")) {
    return BadInput("{} is LLVM IR, which has a graph but cannot be stepped", listing.file());
  }
  if (listing.loops().empty()) {
    return BadInput("the function has no loop, nor has anything that it calls in {}",
                    listing.file());
  }
  if (index < 0 || index >= listing.loops_size()) {
    return BadInput("there is no loop {}; the loops are 0 to {}", index, listing.loops_size() - 1);
  }
  const v1::Loop& loop = listing.loops(index);
  if (loop.tunable()) return absl::OkStatus();
  return BadInput("{}loop {}, at line {}, is not tunable: {}",
                  TunableLoops(listing).empty() ? "the function has no tunable loop; " : "", index,
                  loop.line(), loop.reason());
}

}  // namespace

std::vector<int> TunableLoops(const v1::ListLoopsResponse& listing) {
  std::vector<int> loops;
  for (const v1::Loop& loop : listing.loops()) {
    if (loop.tunable()) loops.push_back(loop.index());
  }
  return loops;
}

absl::StatusOr<std::vector<int>> LoopsToHint(const v1::ListLoopsResponse& listing,
                                             std::optional<int> only_loop) {
  std::vector<int> loops = only_loop ? std::vector{*only_loop} : TunableLoops(listing);
  RETURN_IF_ERROR(CheckTunable(loops.empty() ? 0 : loops.front(), listing));
  return loops;
}

v1::Variant WithHints(const std::vector<int>& loops, const v1::Factors& factors) {
  v1::Variant variant;
  for (const int loop : loops) {
    v1::Decision& hint = *variant.add_hints();
    hint.set_loop(loop);
    *hint.mutable_factors() = factors;
  }
  return variant;
}

void AppendSteps(int nest, const std::string& steps, std::string& schedule) {
  const std::string label = fmt::format("nest {}: ", nest);
  const size_t last = schedule.rfind("nest ");
  const bool goes_on = last != std::string::npos && last == schedule.rfind(label);
  schedule += (schedule.empty() ? "" : "; ") + (goes_on ? "" : label) + steps;
}

absl::StatusOr<v1::Variant> Canonical(v1::Variant variant, const v1::ListLoopsResponse& listing) {
  // To pass over a later client's field would measure another variant than it asked for.
  const size_t size = variant.ByteSizeLong();
  variant.DiscardUnknownFields();
  if (variant.ByteSizeLong() != size) {
    return BadInput("the variant has a field that this server does not know; upgrade the server");
  }
  if (variant.has_rewrite() && (!variant.hints().empty() || !variant.schedule().empty()))
    return BadInput("a rewrite cannot be combined with hints or a schedule; write them into it");
  if (variant.has_rewrite() && listing.file().ends_with(".ll")) return CheckTunable(0, listing);
  auto& hints = *variant.mutable_hints();
  for (v1::Decision& hint : hints) {
    RETURN_IF_ERROR(CheckTunable(hint.loop(), listing));
    ASSIGN_OR_RETURN(*hint.mutable_factors(), CheckedFactors(hint.factors(), WidestActionSpace()));
  }
  std::ranges::sort(hints, {}, &v1::Decision::loop);
  if (const auto twice = std::ranges::adjacent_find(hints, {}, &v1::Decision::loop);
      twice != hints.end()) {
    return BadInput("the variant has two hints for loop {}", twice->loop());
  }
  const auto is_empty = [](const v1::Decision& hint) { return IsLeftToCompiler(hint.factors()); };
  hints.erase(std::ranges::remove_if(hints, is_empty).begin(), hints.end());
  return variant;
}

}  // namespace simdgym
