#include "api/actions.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

namespace simdgym {
namespace {

using Entry = v1::ActionSpace::Entry;

constexpr int kMaxPaperWidth = 16;

// Trained policies know them by position, so add new ones at the end.
constexpr std::array kTransformations = {kEndAction,
                                         "interchange(L1, L0)",
                                         "interchange(L2, L0)",
                                         "interchange(L3, L0)",
                                         "interchange(L2, L1)",
                                         "interchange(L3, L1)",
                                         "interchange(L3, L2)",
                                         "jam(L0, 1)",
                                         "jam(L1, 2)",
                                         "jam(L1, 4)",
                                         "jam(L1, 8)",
                                         "jam(L2, 2)",
                                         "jam(L2, 4)",
                                         "jam(L2, 8)",
                                         "jam(L3, 2)",
                                         "jam(L3, 4)",
                                         "jam(L1, 4, 16)",
                                         "jam(L1, 8, 16)",
                                         "tile(L0, 256)",
                                         "tile(L1, 256)",
                                         "tile(L1, 32, L0, 32)",
                                         "tile(L2, 64, L1, 64, L0, 256)",
                                         "distribute(L0)",
                                         "distribute(L1)",
                                         "distribute(L2)",
                                         "fuse(L0, N0)",
                                         "fuse(L0, N0, 1)",
                                         "fuse(L1, N1)",
                                         "fuse(L1, N1, 1)",
                                         "fuse(L2, N2)",
                                         "skew(L0, L1)",
                                         "skew(L0, L1, 2)",
                                         "skew(L1, L2)"};

void SetFollowedIf(Entry& entry) {
  const v1::Factors& factors = entry.factors();
  if (factors.fold_tail() && factors.width() == 1) return;
  auto& at_least = *entry.mutable_followed_if()->mutable_at_least();
  if (factors.distribute()) {
    // Only a dependence makes clang split a loop, and the features tell nothing of the parts.
    at_least["unsafe_memory"] = 1;
    return;
  }
  if (factors.fold_tail()) at_least["max_width"] = 2;
  if (factors.width() > 1) at_least["max_width"] = factors.width();
  if (factors.interleave() > 1) {
    at_least[factors.width() > 1 ? "can_interleave_vectors" : "can_interleave_scalars"] = 1;
  }
}

// A hint that asks for vectors lets clang reorder a sum. And where the baseline's vectors reorder
// it already, any other hint gives yet another order.
void SetReordersIf(Entry& entry) {
  const v1::Factors& factors = entry.factors();
  if (IsLeftToCompiler(factors)) return;
  auto& at_least = *entry.mutable_reorders_if()->mutable_at_least();
  at_least["vectorizing_reorders"] = 1;
  const bool asks_for_vectors =
      factors.width() > 1 || (factors.fold_tail() && factors.width() == 0);
  if (!asks_for_vectors) at_least["llvm_width"] = 2;
  // A part of the loop may be vectorized where the whole is not.
  if (asks_for_vectors && factors.distribute()) at_least.clear();
}

// In order of index. Each further hint repeats all the actions before it, once for each value.
std::vector<v1::Factors> ActionsOf(const v1::ActionSpace& space) {
  std::vector<v1::Factors> actions = {{}};
  for (const int width : space.parts(0).values()) {
    if (width == 0) continue;
    for (const int interleave : space.parts(1).values())
      actions.push_back(PairOf(width, interleave));
  }
  for (const Hint& hint : Hints().first(space.parts_size()).subspan(2)) {
    const std::vector<v1::Factors> before = std::exchange(actions, {});
    for (const int value : hint.values) {
      for (const v1::Factors& factors : before) hint.Set(actions.emplace_back(factors), value);
    }
  }
  return actions;
}

// With the last part counting fastest.
std::vector<v1::Factors> CombinationsOf(const v1::ActionSpace& space) {
  std::vector<v1::Factors> combinations = {{}};
  for (int part = 0; part < space.parts_size(); ++part) {
    for (const v1::Factors& factors : std::exchange(combinations, {})) {
      for (const int value : space.parts(part).values())
        Hints()[part].Set(combinations.emplace_back(factors), value);
    }
  }
  return combinations;
}

v1::ActionSpace Describe(v1::Settings::Grid grid) {
  v1::ActionSpace space;
  space.set_name(absl::AsciiStrToLower(v1::Settings::Grid_Name(grid)));
  for (const Hint& hint : grid == v1::Settings::WIDE ? Hints() : Hints().first(2)) {
    v1::ActionSpace::Part& part = *space.add_parts();
    part.set_name(hint.name);
    for (const int value : hint.values) {
      if (grid != v1::Settings::PAPER || value <= kMaxPaperWidth) part.add_values(value);
    }
  }
  std::map<std::string, int> indices;
  for (const v1::Factors& factors : ActionsOf(space)) {
    indices[factors.SerializeAsString()] = space.actions_size();
    Entry& entry = *space.add_actions();
    *entry.mutable_factors() = factors;
    SetFollowedIf(entry);
    SetReordersIf(entry);
  }
  for (v1::Factors& factors : CombinationsOf(space)) {
    if (factors.width() == 0) factors.clear_interleave();
    space.add_index_of_parts(indices.at(factors.SerializeAsString()));
  }
  return space;
}

absl::Status CheckValue(const Hint& hint, int value, const v1::ActionSpace& space) {
  const auto part = std::ranges::find(space.parts(), hint.name, &v1::ActionSpace::Part::name);
  if (part == space.parts().end()) {
    if (value == 0) return absl::OkStatus();
    std::vector<std::string> names;
    for (const auto& each : space.parts()) names.push_back(each.name());
    return BadInput("the grid '{}' has no {}, only {}; use the grid '{}'", space.name(), hint.name,
                    fmt::join(names, " and "), WidestActionSpace().name());
  }
  std::vector<int> valid(part->values().begin(), part->values().end());
  const bool is_factor = &hint < FurtherHints().data();
  if (is_factor) std::erase(valid, 0);
  if (std::ranges::count(valid, value) > 0) return absl::OkStatus();
  return BadInput("{} {} is not valid; use {}{}", hint.name, value, fmt::join(valid, ", "),
                  is_factor ? ", or 0 for both factors to let the compiler choose" : "");
}

}  // namespace

absl::Status CheckGrid(v1::Settings::Grid grid) {
  if (v1::Settings::Grid_IsValid(grid)) return absl::OkStatus();
  return BadInput("there is no grid {}", static_cast<int>(grid));
}

const v1::ActionSpace& ActionSpaceOf(v1::Settings::Grid grid) {
  SIMDGYM_ASSERT(v1::Settings::Grid_IsValid(grid));
  static const auto* const spaces = [] {
    auto* all = new std::vector<v1::ActionSpace>();
    while (all->size() < v1::Settings::Grid_ARRAYSIZE)
      all->push_back(Describe(static_cast<v1::Settings::Grid>(all->size())));
    return all;
  }();
  return (*spaces)[grid];
}

absl::StatusOr<const v1::ActionSpace*> TransformActionsOf(v1::Settings::Grid grid) {
  const auto extended = [](v1::Settings::Grid smaller) {
    auto* space = new v1::ActionSpace(ActionSpaceOf(smaller));
    space->mutable_transformations()->Add(kTransformations.begin(), kTransformations.end());
    return space;
  };
  static const v1::ActionSpace* const full = extended(v1::Settings::FULL);
  static const v1::ActionSpace* const paper = extended(v1::Settings::PAPER);
  if (grid == v1::Settings::FULL) return full;
  if (grid == v1::Settings::PAPER) return paper;
  return BadInput("an episode that transforms nests has the grid 'full' or 'paper'");
}

const v1::ActionSpace& WidestActionSpace() { return ActionSpaceOf(v1::Settings::WIDE); }

absl::StatusOr<v1::Factors> CheckedFactors(v1::Factors factors, const v1::ActionSpace& space) {
  const bool has_pair = factors.width() != 0 || factors.interleave() != 0;
  if (has_pair && (factors.width() == 0 || factors.interleave() == 0)) {
    return BadInput(
        "{} 0 is not valid alone; give both the width and the interleave, or 0 for both factors to "
        "let the compiler choose",
        factors.width() == 0 ? "width" : "interleave");
  }
  for (const Hint& hint : has_pair ? Hints() : FurtherHints()) {
    const int value = hint.ValueIn(factors);
    RETURN_IF_ERROR(CheckValue(hint, value, space));
    if (value == 0) hint.Set(factors, 0);
  }
  return factors;
}

absl::StatusOr<v1::Factors> FactorsOf(const v1::Action& action, const v1::ActionSpace& space) {
  if (action.has_factors()) return CheckedFactors(action.factors(), space);
  if (!action.has_index()) return BadInput("the action has neither an index nor factors");
  if (action.index() < 0 || action.index() >= space.actions_size()) {
    return BadInput("action {} is not valid; use 0 to {}", action.index(),
                    space.actions_size() - 1);
  }
  return space.actions(action.index()).factors();
}

absl::StatusOr<int> IndexOf(const v1::Factors& factors, const v1::ActionSpace& space) {
  RETURN_IF_ERROR(CheckedFactors(factors, space).status());
  for (int index = 0; index < space.actions_size(); ++index) {
    if (AreEqual(space.actions(index).factors(), factors)) return index;
  }
  return BadInput("the grid '{}' has no action {}", space.name(), ToText(factors));
}

bool HaveSameActions(const v1::ActionSpace& a, const v1::ActionSpace& b) {
  const auto bytes = [](const Entry& entry) { return entry.factors().SerializeAsString(); };
  return std::ranges::equal(a.actions(), b.actions(), {}, bytes, bytes);
}

}  // namespace simdgym
