#include "sweep/sweeper.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "support/parallel.h"
#include "sweep/measure.h"
#include "sweep/schedules.h"

namespace simdgym::sweep {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kDefaultConfirmations = 3;
// While some kernels are confirmed, or wait for a quiet core, the cores compile the next ones.
constexpr size_t kKernelsAhead = 5;

// The same whatever the working directory, unless its flags depend on that.
std::string DatasetFact(const v1::KernelSource& named) {
  v1::KernelSource rest = named;
  rest.clear_path();
  std::error_code error;
  const fs::path path = fs::canonical(named.path(), error);
  const std::string name = error || named.path() == "builtin" ? named.path() : path.string();
  return rest.ByteSizeLong() == 0 ? name : fmt::format("{} with {}", name, rest.ShortDebugString());
}

v1::ObservationRequest PartsFor(const std::vector<std::string>& kinds) {
  v1::ObservationRequest parts;
  parts.set_source(true);
  parts.set_features(true);
  parts.set_graph(std::ranges::count(kinds, "graph") > 0);
  parts.set_ir(std::ranges::count(kinds, "ir") > 0);
  parts.set_syntax_tree(std::ranges::count(kinds, "syntax_tree") > 0);
  return parts;
}

v1::EvaluateRequest ModelRequest(const SweepOptions& options) {
  v1::EvaluateRequest request = RequestUnder(options.settings, options.fresh);
  request.set_assembly(options.assembly);
  request.set_remarks(options.remarks);
  return request;
}

class Sweeper {
 public:
  Sweeper(Client& client, const SweepOptions& options, SweepFile& file, const Sweep& before,
          const Listener& listener)
      : listener_(listener),
        client_(client),
        options_(options),
        settings_(options.settings),
        actions_(before.space.actions_size()),
        file_(file),
        measurer_(client, before.space, ModelRequest(options)) {
    for (const Kernel& kernel : before.kernels) before_[kernel.kernel.name()] = &kernel;
    for (const Task& task : before.tasks) measured_[task.kernel].insert(task.loop);
  }

  bool IsDone(const Kernel& kernel) const {
    const auto found = before_.find(kernel.kernel.name());
    return found != before_.end() && found->second->finished &&
           found->second->kernel.reason().empty();
  }

  /// For a kernel that has measurements, which must still be its own.
  absl::Status CheckUnchanged(Kernel& swept) const {
    v1::Kernel& kernel = swept.kernel;
    if (!measured_.contains(kernel.name())) return absl::OkStatus();
    // The sweep stays with the call that it began with.
    if (kernel.has_source() && kernel.source().call() == 0) {
      ASSIGN_OR_RETURN(const v1::Bundle bundle, file_.BundleOf(kernel.name()));
      kernel.mutable_source()->set_call(bundle.skipped_calls() + 1);
    }
    absl::Status loaded = Load(swept);
    if (ExitStatusOf(loaded) == 1) return loaded;
    if (kernel.id() == before_.at(kernel.name())->kernel.id()) return absl::OkStatus();
    return BadInput("cannot resume {}: the kernel {} has changed since it was measured",
                    options_.out, kernel.name());
  }

  /// A kernel that is at fault is recorded as failed, and is tried again by the next run.
  absl::Status Run(Kernel& kernel) const {
    double advanced = 0;
    absl::Status status = Measure(kernel, [&](double share) {
      listener_.advance(share);
      advanced += share;
    });
    listener_.advance(1 - advanced);
    if (ExitStatusOf(status) == 1) return status;
    if (!status.ok()) kernel.kernel.set_reason(MessageOf(status));
    return file_.Finish(kernel.kernel);
  }

 private:
  absl::Status Load(Kernel& kernel) const {
    ASSIGN_OR_RETURN(const std::vector<std::string> notes,
                     client_.Load(options_.source, kernel.kernel));
    for (const std::string& note : notes) {
      kernel.notes.push_back(absl::StrReplaceAll(note, {{"\n", " "}}));
      listener_.note(fmt::format("{}: {}", kernel.kernel.name(), note));
    }
    return absl::OkStatus();
  }

  absl::Status Describe(Kernel& kernel) const {
    RETURN_IF_ERROR(Load(kernel));
    v1::ObserveRequest request;
    request.mutable_kernel()->set_kernel(kernel.kernel.id());
    *request.mutable_kernel()->mutable_compile() = settings_.compile();
    *request.mutable_observe() = PartsFor(options_.observations);
    request.mutable_observe()->set_bundle(true);
    ASSIGN_OR_RETURN(const v1::ListLoopsResponse listing, client_.ListLoops(request.kernel()));
    kernel.listing = listing;
    ASSIGN_OR_RETURN(const v1::Observation observation, client_.Observe(request));
    return file_.Describe(kernel, observation);
  }

  std::vector<int> LoopsToMeasure(const Kernel& kernel) const {
    std::vector<int> loops;
    for (const v1::Loop& loop : kernel.listing.loops()) {
      if (loop.tunable() && options_.mode != "kernel") loops.push_back(loop.index());
    }
    // With no tunable loop, the server says why.
    if (options_.mode != "loop" || loops.empty()) loops.insert(loops.begin(), kAllLoops);
    const auto measured = measured_.find(kernel.kernel.name());
    std::erase_if(loops, [&](int loop) {
      return measured != measured_.end() && measured->second.contains(loop);
    });
    return loops;
  }

  absl::Status Measure(Kernel& kernel, const std::function<void(double)>& advance) const {
    if (!kernel.kernel.reason().empty()) return absl::OkStatus();
    RETURN_IF_ERROR(Describe(kernel));
    // The baseline alone, so that a kernel that cannot run is refused once.
    RETURN_IF_ERROR(client_.RunBaseline(kernel.kernel.id(), settings_.compile()));
    if (options_.schedule_seconds > 0) {
      v1::EvaluateRequest request = RequestUnder(settings_, options_.fresh);
      request.set_kernel(kernel.kernel.id());
      ASSIGN_OR_RETURN(const auto searched,
                       SearchSchedules(client_, request, options_.schedule_seconds));
      RETURN_IF_ERROR(file_.PutSchedules(kernel.kernel.name(), searched));
    }
    const std::vector<int> loops = LoopsToMeasure(kernel);
    const double share = 1 / static_cast<double>(loops.size() * actions_);
    const bool has_one_loop =
        std::ranges::count(kernel.listing.loops(), true, &v1::Loop::tunable) == 1;
    Task task{kernel.kernel.name()};
    for (const int loop : loops) {
      task.loop = loop;
      // With one loop the two modes are one task.
      if (task.rows.empty() || !has_one_loop) {
        RETURN_IF_ERROR(measurer_.Measure(kernel.kernel.id(), task, [&] { advance(share); }));
      }
      RETURN_IF_ERROR(file_.PutTask(task));
    }
    return absl::OkStatus();
  }

  const Listener& listener_;
  Client& client_;
  const SweepOptions& options_;
  const v1::Settings settings_;
  const size_t actions_;
  SweepFile& file_;
  const TaskMeasurer measurer_;
  std::map<std::string, const Kernel*> before_;
  std::map<std::string, std::set<int>> measured_;
};

std::vector<Kernel> ShardOf(const v1::ListKernelsResponse& list, const SweepOptions& options) {
  std::vector<Kernel> shard = KernelsOf(list);
  std::erase_if(shard, [&](const Kernel& kernel) {
    return kernel.position % options.shard_count != options.shard - 1;
  });
  return shard;
}

absl::Status CheckNoneIsGone(const Sweep& before, const std::vector<Kernel>& kernels,
                             const SweepOptions& options) {
  std::set<std::string> names;
  for (const Kernel& swept : kernels) names.insert(swept.kernel.name());
  for (const Kernel& swept : before.kernels) {
    if (names.contains(swept.kernel.name())) continue;
    return BadInput("cannot resume {}: its kernel {} is no longer in the dataset", options.out,
                    swept.kernel.name());
  }
  return absl::OkStatus();
}

// A bad setting would otherwise be recorded as every kernel's failure.
absl::Status CheckSettings(Client& client, const v1::Settings& settings) {
  v1::ResetRequest reset;
  reset.set_kernel("builtin/dot");
  *reset.mutable_settings() = settings;
  return client.Reset(reset).status();
}

}  // namespace

absl::StatusOr<Sweep> MeasureDataset(Client& client, const v1::ListKernelsResponse& list,
                                     SweepOptions options, const Listener& listener) {
  v1::Settings& settings = options.settings;
  if (settings.measure().processes() == 0)
    settings.mutable_measure()->set_processes(kDefaultConfirmations);
  ASSIGN_OR_RETURN(const v1::ServerInfo info, client.GetServerInfo());
  RETURN_IF_ERROR(CheckSettings(client, settings));

  Sweep wanted;
  ASSIGN_OR_RETURN(wanted.space, client.DescribeActions(settings.grid()));
  wanted.facts = FactsOf(settings);
  wanted.facts.insert({{"dataset", DatasetFact(options.source)},
                       {"shard", fmt::format("{}/{}", options.shard, options.shard_count)},
                       {"mode", options.mode},
                       {"fresh", options.fresh ? "on" : "off"},
                       {"observe", fmt::format("{}", fmt::join(options.observations, ","))},
                       {"assembly", options.assembly ? "on" : "off"},
                       {"remarks", options.remarks ? "on" : "off"},
                       {"schedules", fmt::format("{:g}", options.schedule_seconds)},
                       {"cpu", info.cpu()},
                       {"cpu_identity", info.cpu_identity()},
                       {"cpu_name", info.cpu_name()},
                       {"compiler", info.compiler()},
                       {"simdgym", info.version()}});
  ASSIGN_OR_RETURN(const auto file, SweepFile::OpenOrCreate(options.out, wanted));
  ASSIGN_OR_RETURN(const Sweep before, file->Read());
  if (const std::string difference = Difference(before, wanted, {"simdgym", "cpu_name"});
      !difference.empty()) {
    return BadInput("cannot resume {}: {}. Choose another file", options.out, difference);
  }

  std::vector<Kernel> kernels = ShardOf(list, options);
  RETURN_IF_ERROR(CheckNoneIsGone(before, kernels, options));
  const Sweeper sweeper(client, options, *file, before, listener);
  RETURN_IF_ERROR(ForEachInParallel(kernels.size(), info.parallel_jobs(),
                                    [&](size_t i) { return sweeper.CheckUnchanged(kernels[i]); }));
  RETURN_IF_ERROR(file->Announce(kernels));
  const size_t total = kernels.size();
  listener.start(total, std::erase_if(kernels, [&](const Kernel& k) { return sweeper.IsDone(k); }));
  const absl::Status status =
      ForEachInParallel(kernels.size(), kKernelsAhead + info.parallel_measurements(),
                        [&](size_t i) { return sweeper.Run(kernels[i]); });
  if (status.ok()) return file->Read();
  return absl::Status(
      status.code(),
      MessageOf(status) +
          "\nWhat was measured is kept; run the same command again to resume from there.");
}

absl::StatusOr<Sweep> AddObservations(Client& client, const std::string& path,
                                      const std::vector<std::string>& kinds,
                                      const Listener& listener) {
  ASSIGN_OR_RETURN(const std::unique_ptr<SweepFile> file, SweepFile::Open(path));
  ASSIGN_OR_RETURN(Sweep swept, file->Read());
  ASSIGN_OR_RETURN(const v1::ServerInfo info, client.GetServerInfo());
  const v1::CompileSettings compile = swept.Settings().compile();
  Facts facts = {{"compiler", info.compiler()}};
  if (compile.target().empty() || compile.target() == "native")
    facts["cpu_identity"] = info.cpu_identity();
  if (const std::string difference = Difference(swept.facts, facts, {}); !difference.empty()) {
    return BadInput("this server compiles differently from the one that measured {}: {}", path,
                    difference);
  }
  listener.start(swept.kernels.size(), 0);
  const auto observe = [&](size_t i) {
    const v1::Kernel& kernel = swept.kernels[i].kernel;
    listener.advance(1);
    if (kernel.id().empty()) return absl::OkStatus();
    v1::ObserveRequest request;
    ASSIGN_OR_RETURN(*request.mutable_kernel()->mutable_kernel(),
                     AddFromSweep(client, *file, kernel.name()));
    *request.mutable_kernel()->mutable_compile() = compile;
    *request.mutable_observe() = PartsFor(kinds);
    ASSIGN_OR_RETURN(const v1::Observation observation, client.Observe(request));
    return file->PutObservation(kernel.name(), observation);
  };
  RETURN_IF_ERROR(ForEachInParallel(swept.kernels.size(), info.parallel_jobs(), observe));
  return swept;
}

absl::StatusOr<std::string> AddFromSweep(Client& client, SweepFile& file,
                                         const std::string& kernel) {
  ASSIGN_OR_RETURN(const v1::Bundle bundle, file.BundleOf(kernel));
  return client.AddBundle(bundle);
}

}  // namespace simdgym::sweep
