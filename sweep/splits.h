// Divides kernels into the splits train, validation and test. Each family stays in one split, so
// that similar kernels do not lie on both sides.
#pragma once

#include <string>
#include <vector>

#include "simdgym/v1/gym.pb.h"
#include "support/errors.h"

namespace simdgym::sweep {

struct Splitting {
  /// The families are dealt into this many folds of about equal size. The fold `fold`, from 0, is
  /// the test split, and the next one is the validation split.
  int folds = 5;
  int fold = 0;
  uint64_t seed = 0;
  /// If either has a family, these take the place of folds.
  std::vector<std::string> test;
  std::vector<std::string> validation;
};

/// A kernel with no family is a family of its own.
const std::string& FamilyOf(const v1::Kernel& kernel);

absl::Status AssignSplits(const Splitting& splitting, v1::ListKernelsResponse& list);

}  // namespace simdgym::sweep
