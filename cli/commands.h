// The commands of `simdgym`. Each prints its answer on standard output.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "cli/progress.h"
#include "cli/text.h"
#include "client/client.h"
#include "profile/profile.h"
#include "sweep/splits.h"
#include "sweep/sweeper.h"

namespace simdgym::cli {

/// The command line. A command reads the fields for which it has flags.
struct Options {
  bool json = false;
  /// For the commands that need a server only at times.
  std::function<absl::StatusOr<std::unique_ptr<Client>>()> connect;
  /// KERNEL or DATASET is its `path`.
  v1::KernelSource source;
  /// Of the one kernel that is meant, where KERNEL is a dataset.
  std::string name;
  bool check = false;
  std::string out;
  /// For `generate`: KEY=VALUE, as in a dataset's name.
  std::vector<std::string> generator_options;
  v1::Settings settings;
  v1::StepRequest step;
  std::optional<std::string> schedule;
  /// Its text, and the file that it came from.
  std::optional<std::string> rewrite;
  std::string rewrite_file;
  bool plans = false;
  bool hints_only = false;
  v1::ObservationRequest observe;

  /// For `sweep`: "kernel", "loop" or "both"; which shard, from 1; and the observations to store.
  std::string mode = "kernel";
  int shard = 1;
  int shard_count = 1;
  std::vector<std::string> observations = {"graph"};
  double schedule_seconds = 0;
  /// The flags that the user gave, such as "--fp".
  std::set<std::string> given;
  sweep::Splitting splitting;

  /// For the commands that read sweeps.
  std::vector<std::string> sweeps;
  std::vector<std::string> actions;
  /// Each has a name, and then an actions file for each seed.
  std::vector<std::vector<std::string>> policies;
  std::vector<std::pair<std::string, std::string>> pairs;
  std::string constant_from;
  bool live = false;
  std::string scored_mode;
  std::string split;
  bool best = false;

  /// For `hot`, `harvest` and `tune`: a shell command, and how long it may run.
  std::string run;
  double run_limit = 60;

  /// For `tune`.
  double seconds = 60;
  std::string compiler;
  bool assume_no_overlap = false;
  int top = 0;
  std::string model;
};

absl::Status Actions(Client& client, const Options& options);
absl::Status Demo(Client& client, const Options& options);
absl::Status Doctor(Client& client, const Options& options);
absl::Status Generate(Client& client, const Options& options);
absl::Status Graph(Client& client, const Options& options);
absl::Status Harvest(Client& client, const Options& options);
absl::Status Hot(Client& client, const Options& options);
absl::Status Kernels(Client& client, const Options& options);
absl::Status Loops(Client& client, const Options& options);
absl::Status Nests(Client& client, const Options& options);
absl::Status Observe(Client& client, const Options& options);
absl::Status Step(Client& client, const Options& options);
absl::Status Sweep(Client& client, const Options& options);
absl::Status Tune(Client& client, const Options& options);

/// These start no server, unless they find that they need one.
absl::Status Eval(const Options& options);
absl::Status Export(const Options& options);
absl::Status Gate(const Options& options);
absl::Status Merge(const Options& options);
absl::Status Report(const Options& options);
absl::Status Split(const Options& options);

sweep::Listener ListenerFor(std::optional<Progress>& progress);

profile::ProfileOptions ProfilingOf(const Options& options);

/// Each loop's share, place and function, and then the columns that `titles` name.
using HotCells = std::function<std::vector<std::string>(const internal::HotLoop&)>;
std::string HotTable(const google::protobuf::RepeatedPtrField<internal::HotLoop>& loops,
                     const std::vector<std::string>& titles, const HotCells& cells_of);

using NoteTaker = std::function<void(const std::string&)>;

/// Lists DATASET.
absl::StatusOr<v1::ListKernelsResponse> DatasetOf(Client& client, const Options& options,
                                                  const NoteTaker& take_note = PrintNote);

/// Loads KERNEL.
absl::StatusOr<v1::Kernel> KernelOf(Client& client, const Options& options,
                                    const NoteTaker& take_note = PrintNote);

/// Starts an episode of `kernel` and takes `step`, whose episode need not be set, in it.
absl::StatusOr<v1::StepResponse> ResetAndStep(Client& client, const std::string& kernel,
                                              const v1::Settings& settings, v1::StepRequest step);

}  // namespace simdgym::cli
