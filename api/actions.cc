#include "api/actions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

namespace simdgym {
namespace {

constexpr std::array kPowersOfTwo = {1, 2, 4, 8, 16, 32, kMaxWidth};
constexpr std::span<const int> kInterleaves = std::span(kPowersOfTwo).first(5);

std::span<const int> WidthsOf(v1::Settings::Grid grid) {
  return grid == v1::Settings::PAPER ? kInterleaves : kPowersOfTwo;
}

absl::Status CheckAmong(int value, std::span<const int> valid, const char* name) {
  if (std::ranges::find(valid, value) != valid.end()) return absl::OkStatus();
  return BadInput("{} {} is not valid; use {}, or 0 for both factors to let the compiler choose",
                  name, value, fmt::join(valid, ", "));
}

}  // namespace

int ActionCount(v1::Settings::Grid grid) {
  return 1 + static_cast<int>(WidthsOf(grid).size() * kInterleaves.size());
}

absl::Status CheckFactors(const v1::Factors& factors, v1::Settings::Grid grid) {
  if (factors.width() == 0 && factors.interleave() == 0) return absl::OkStatus();
  absl::Status status = CheckAmong(factors.width(), WidthsOf(grid), "width");
  status.Update(CheckAmong(factors.interleave(), kInterleaves, "interleave"));
  return status;
}

absl::StatusOr<v1::Factors> FactorsOf(const v1::Action& action, v1::Settings::Grid grid) {
  if (action.has_factors()) {
    RETURN_IF_ERROR(CheckFactors(action.factors(), grid));
    return action.factors();
  }
  if (!action.has_index()) return BadInput("the action has neither an index nor factors");
  if (action.index() < 0 || action.index() >= ActionCount(grid)) {
    return BadInput("action {} is not valid; use 0 to {}", action.index(), ActionCount(grid) - 1);
  }
  v1::Factors factors;
  if (action.index() == 0) return factors;
  const auto pair = static_cast<size_t>(action.index() - 1);
  factors.set_width(WidthsOf(grid)[pair / kInterleaves.size()]);
  factors.set_interleave(kInterleaves[pair % kInterleaves.size()]);
  return factors;
}

std::vector<v1::Factors> ActionsOf(v1::Settings::Grid grid) {
  std::vector<v1::Factors> actions;
  v1::Action action;
  for (action.set_index(0); action.index() < ActionCount(grid);
       action.set_index(action.index() + 1)) {
    actions.push_back(*FactorsOf(action, grid));
  }
  return actions;
}

int IndexOf(const v1::Factors& factors) {
  if (factors.width() == 0) return 0;
  const auto position = [](int factor) {
    return std::ranges::find(kPowersOfTwo, factor) - kPowersOfTwo.begin();
  };
  return static_cast<int>(1 + position(factors.width()) * std::ssize(kInterleaves) +
                          position(factors.interleave()));
}

}  // namespace simdgym
