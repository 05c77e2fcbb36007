#include "runner/typical_call.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace simdgym {
namespace {

// An early call is reached sooner, and its data has had less time to drift.
constexpr double kCloseEnough = 1.1;

uint64_t Sum(std::span<const uint64_t> work) {
  return std::accumulate(work.begin(), work.end(), uint64_t{0});
}

// Such a call fills a table for the later ones, which then do the work that they share with it.
bool OnlySetsUp(uint64_t shared_work, std::span<const uint64_t> later) {
  if (shared_work > 0) return shared_work <= 2 * Sum(later);
  return std::ranges::count(later, 0) + 2 <= std::ssize(later);
}

}  // namespace

size_t TypicalCall(std::span<const uint64_t> work, std::optional<uint64_t> one_off_work) {
  size_t first = std::ranges::find_if(work, [](uint64_t each) { return each > 0; }) - work.begin();
  if (first == work.size()) return 0;
  if (one_off_work && OnlySetsUp(work[first] - *one_off_work, work.subspan(first + 1))) ++first;
  const std::span<const uint64_t> candidates = work.subspan(first);

  // Half of all the work is done in calls that are no larger than this one.
  std::vector<uint64_t> sorted(candidates.begin(), candidates.end());
  std::ranges::sort(sorted);
  const uint64_t total = Sum(sorted);
  uint64_t done = 0;
  const auto median = static_cast<double>(
      *std::ranges::find_if(sorted, [&](uint64_t each) { return 2 * (done += each) >= total; }));
  const auto is_close = [&](uint64_t each) {
    const double ratio = static_cast<double>(each) / median;
    return ratio <= kCloseEnough && ratio >= 1 / kCloseEnough;
  };
  return first + (std::ranges::find_if(candidates, is_close) - candidates.begin());
}

}  // namespace simdgym
