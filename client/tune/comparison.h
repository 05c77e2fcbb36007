// Runs the original program and the patched one side by side.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "simdgym/internal/reports.pb.h"
#include "support/errors.h"

namespace simdgym::tune {

struct Comparison {
  enum class Output : uint8_t {
    kSame,
    kDifferent,
    /// There is only the exit status to compare.
    kNone,
    /// The original's own runs differ, as when it prints its time.
    kVaries,
  };
  Output output;
  internal::Speedup speedup;
  /// The original's.
  int wait_status;
  bool ends_alike;
};

struct Effort {
  /// Of each program; at least 2. More follow until `seconds` have passed.
  size_t min_runs;
  double seconds;
  /// For one run.
  double limit_seconds = 0;
};

/// Each program lies in a folder of its own. Its output is its exit status, what it prints, and the
/// files that it leaves there. Past the limit for one run, the result is kResourceExhausted.
absl::StatusOr<Comparison> Compare(const std::filesystem::path& original,
                                   const std::filesystem::path& patched,
                                   const std::vector<std::string>& arguments, const Effort& effort);

}  // namespace simdgym::tune
