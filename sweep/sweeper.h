// Measures a dataset into a sweep, and adds observations to one.
#pragma once

#include <functional>

#include "client/client.h"
#include "sweep/sweep_file.h"

namespace simdgym::sweep {

struct SweepOptions {
  /// As the user named it.
  v1::KernelSource source;
  std::string out;
  v1::Settings settings;
  bool fresh;
  /// "kernel", "loop" or "both".
  std::string mode;
  /// From 1.
  int shard;
  int shard_count;
  std::vector<std::string> observations;
  /// Whether each row keeps these.
  bool assembly;
  bool remarks;
  /// How long to search each kernel's schedules; or 0.
  double schedule_seconds = 0;
};

/// How the caller hears of long work. It is called from several threads.
struct Listener {
  std::function<void(const std::string&)> note;
  /// With the number of kernels, and of those that were done before.
  std::function<void(size_t, size_t)> start;
  /// By a share of one kernel.
  std::function<void(double)> advance;
};

/// Measures the kernels of `list` into `options.out`, or goes on where that file stands.
absl::StatusOr<Sweep> MeasureDataset(Client& client, const v1::ListKernelsResponse& list,
                                     SweepOptions options, const Listener& listener);

/// Adds or refreshes these kinds of observation.
absl::StatusOr<Sweep> AddObservations(Client& client, const std::string& path,
                                      const std::vector<std::string>& kinds,
                                      const Listener& listener);

/// Gives the server a kernel that a sweep holds, and returns its id.
absl::StatusOr<std::string> AddFromSweep(Client& client, SweepFile& file,
                                         const std::string& kernel);

}  // namespace simdgym::sweep
