#include "sweep/splits.h"

#include <algorithm>
#include <map>

#include "support/hash.h"

namespace simdgym::sweep {
namespace {

using Sizes = std::map<std::string, size_t>;
using SplitOfFamily = std::map<std::string, std::string>;

absl::StatusOr<SplitOfFamily> ByName(const Splitting& splitting, const Sizes& sizes) {
  SplitOfFamily splits;
  for (const auto& [split, families] :
       {std::pair("test", &splitting.test), {"validation", &splitting.validation}}) {
    for (const std::string& family : *families) {
      if (!sizes.contains(family))
        return BadInput("the dataset has no family '{}'; `simdgym kernels` lists them", family);
      if (splits.try_emplace(family, split).first->second != split)
        return BadInput("the family '{}' cannot be in two splits", family);
    }
  }
  return splits;
}

absl::StatusOr<SplitOfFamily> ByFolds(const Splitting& splitting, const Sizes& sizes) {
  if (splitting.fold >= splitting.folds)
    return BadInput("--fold counts from 0, so it must be below {}", splitting.folds);
  if (std::ssize(sizes) < splitting.folds) {
    return BadInput("the dataset has {} famil{}, which cannot fill {} folds", sizes.size(),
                    sizes.size() == 1 ? "y" : "ies", splitting.folds);
  }
  std::map<std::string, std::string> shuffled;
  for (const auto& [family, size] : sizes)
    shuffled[HashOf({std::to_string(splitting.seed), family})] = family;
  std::vector<size_t> filled(splitting.folds);
  SplitOfFamily splits;
  for (const auto& [hash, family] : shuffled) {
    const auto fold = std::ranges::min_element(filled) - filled.begin();
    filled[fold] += sizes.at(family);
    // Of two folds, the other one is needed for training.
    if (splitting.folds > 2 && fold == (splitting.fold + 1) % splitting.folds)
      splits[family] = "validation";
    if (fold == splitting.fold) splits[family] = "test";
  }
  return splits;
}

}  // namespace

const std::string& FamilyOf(const v1::Kernel& kernel) {
  return kernel.family().empty() ? kernel.name() : kernel.family();
}

absl::Status AssignSplits(const Splitting& splitting, v1::ListKernelsResponse& list) {
  Sizes sizes;
  for (const v1::Kernel& kernel : list.kernels()) ++sizes[FamilyOf(kernel)];
  const bool by_name = !splitting.test.empty() || !splitting.validation.empty();
  ASSIGN_OR_RETURN(const SplitOfFamily splits, (by_name ? ByName : ByFolds)(splitting, sizes));
  for (auto* kernels : {list.mutable_kernels(), list.mutable_unusable()}) {
    for (v1::Kernel& kernel : *kernels) {
      const auto split = splits.find(FamilyOf(kernel));
      kernel.set_split(split == splits.end() ? "train" : split->second);
    }
  }
  return absl::OkStatus();
}

}  // namespace simdgym::sweep
