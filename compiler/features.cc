#include "compiler/features.h"

#include "api/hints.h"
#include "compiler/loop_tags.h"
#include "compiler/variant.h"
#include "features/loop_features.h"

namespace simdgym {
namespace {

absl::Status DescribeBaseline(const internal::Unit& unit, v1::Features& features) {
  const auto describe = [&](llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
    for (llvm::Loop* loop : analyses.getResult<llvm::LoopAnalysis>(function).getLoopsInPreorder()) {
      const std::optional<int> index = LoopIndexOf(*loop);
      if (!index || !loop->isInnermost()) continue;
      v1::LoopFeatures copy = DescribeLoop(*loop, analyses);
      if (copy.work() > features.loops(*index).work()) features.mutable_loops(*index)->Swap(&copy);
    }
  };
  ASSIGN_OR_RETURN(const auto report, PredictVariant(unit, {}, describe));
  for (const v1::LoopResult& result : report.loops()) {
    v1::LoopFeatures& loop = *features.mutable_loops(result.index());
    loop.set_llvm_width(result.applied().width());
    loop.set_llvm_interleave(result.applied().interleave());
    loop.set_max_width(1);
  }
  return absl::OkStatus();
}

// Tries the width, interleaved, on every tunable loop that has not followed a wider one.
absl::Status TryWidth(const internal::Unit& unit, int width, v1::Features& features) {
  LoopFactors factors;
  for (const v1::Loop& loop : unit.listing().loops()) {
    if (!loop.tunable() || (width > 1 && features.loops(loop.index()).max_width() > 1)) continue;
    factors[loop.index()] = PairOf(width, 2);
  }
  if (factors.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto report, PredictVariant(unit, factors, nullptr));
  for (const v1::LoopResult& result : report.loops()) {
    if (result.requested().width() != width || result.applied().width() != width) continue;
    v1::LoopFeatures& loop = *features.mutable_loops(result.index());
    if (width == 1) {
      loop.set_can_interleave_scalars(result.applied().interleave() > 1);
      continue;
    }
    loop.set_max_width(width);
    loop.set_can_interleave_vectors(result.applied().interleave() > 1);
    loop.set_vectorizing_reorders(result.reorders_fp());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Features> FeaturesOf(const internal::Unit& unit) {
  if (unit.symbol().empty()) return BadInput("LLVM IR has a graph, but no features");
  v1::Features features;
  while (features.loops_size() < unit.sites_size()) features.add_loops();
  RETURN_IF_ERROR(DescribeBaseline(unit, features));
  for (int width = kMaxWidth; width >= 1; width /= 2)
    RETURN_IF_ERROR(TryWidth(unit, width, features));
  return features;
}

}  // namespace simdgym
