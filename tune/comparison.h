// Runs the original program and the patched one side by side.
#pragma once

#include <filesystem>

#include "simdgym/internal/reports.pb.h"
#include "tune/output_check.h"
#include "tune/user_build.h"

namespace simdgym::tune {

struct Comparison {
  OutputVerdict output;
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

inline constexpr double kMaxRunSeconds = 120;

/// For the last check of a patch.
inline Effort CheckingFor(double seconds) {
  return {.min_runs = 6, .seconds = seconds, .limit_seconds = kMaxRunSeconds};
}

struct ProgramRun {
  int wait_status;
  double seconds;
  Outputs outputs;
};

/// The run starts in a new folder with the build's inputs. Its outputs are what it prints, the
/// files that it leaves there, and those that its arguments name. Past the limit, the result is
/// kResourceExhausted.
absl::StatusOr<ProgramRun> RunProgram(const std::filesystem::path& program, const UserBuild& build,
                                      double limit_seconds);

/// Among a run's outputs.
std::string NameOfWrittenFile(const std::string& path);

/// From the times of at least two pairs of runs.
internal::Speedup SpeedupOf(const std::vector<double>& original,
                            const std::vector<double>& patched);

absl::StatusOr<Comparison> Compare(const std::filesystem::path& original,
                                   const std::filesystem::path& patched, const UserBuild& build,
                                   const Effort& effort);

}  // namespace simdgym::tune
