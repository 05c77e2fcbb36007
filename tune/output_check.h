// Compares what a program gives with and without a patch, where some of it, such as a time, may
// differ from run to run.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace simdgym::tune {

/// One run's outputs that are not empty, by names such as "standard error".
using Outputs = std::map<std::string, std::string>;

struct OutputVerdict {
  enum class Kind : uint8_t {
    kSame,
    /// Apart from words in which the original's own runs differ.
    kSameWhereStable,
    kNoOutput,
    kDifferent,
    kCannotTell,
  };
  Kind kind;
  /// The output that differs or varies.
  std::string name;
  /// With kDifferent: the first two words that differ, if they are text.
  std::string example = {};
};

/// Takes each output apart, so one that varies hides no change in another. Both sides have runs.
OutputVerdict CompareOutputs(const std::vector<Outputs>& original,
                             const std::vector<Outputs>& patched);

}  // namespace simdgym::tune
