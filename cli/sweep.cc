// The commands that write sweeps.

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "api/actions.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/text.h"
#include "client/uploader.h"
#include "support/json.h"
#include "support/output_file.h"
#include "support/parallel.h"
#include "sweep/measure.h"
#include "sweep/sweep_file.h"
#include "sweep/tables.h"

namespace simdgym::cli {
namespace {

namespace fs = std::filesystem;
using sweep::Facts;
using sweep::SweepFile;

constexpr uint32_t kDefaultConfirmations = 3;
constexpr int kMaxFailuresShown = 10;

void ExplainInterrupt(int signal) {
  constexpr std::string_view kText = "\nsimdgym: interrupted; the same command goes on from here\n";
  static_cast<void>(write(STDERR_FILENO, kText.data(), kText.size()) > 0);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// The same whatever the working directory, unless its flags depend on that.
std::string DatasetFact(const v1::KernelSource& named) {
  v1::KernelSource rest = named;
  rest.clear_path();
  std::error_code error;
  const fs::path path = fs::canonical(named.path(), error);
  const std::string name = error || named.path() == "builtin" ? named.path() : path.string();
  return rest.ByteSizeLong() == 0 ? name : fmt::format("{} with {}", name, rest.ShortDebugString());
}

// Returns the first difference, but for the facts in `ignored`.
std::string Difference(Facts stored, const Facts& wanted, const std::set<std::string>& ignored) {
  for (const auto& [name, value] : wanted) {
    if (stored[name] != value && !ignored.contains(name)) {
      return fmt::format("its {} is {}, not {}", name, stored[name], value);
    }
  }
  return "";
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

absl::Status PrintSummary(SweepFile& file, const Options& options) {
  const absl::StatusOr<sweep::Sweep> swept = file.Read();
  if (!swept.ok()) return swept.status();
  const internal::SweepSummary summary = swept->Summary();
  std::string text = sweep::SummaryLine(summary) + "\n";
  for (int i = 0; i < std::min(summary.failed_kernels_size(), kMaxFailuresShown); ++i) {
    text += fmt::format("{}: {}\n", summary.failed_kernels(i).kernel(),
                        Gist(summary.failed_kernels(i).reason()));
  }
  return Print(options.json ? ToJson(summary) : text);
}

// One shard may hold only bad kernels of a good dataset, so shards are judged once they are merged.
absl::Status CheckSomeKernelWorks(SweepFile& file) {
  ASSIGN_OR_RETURN(const sweep::Sweep swept, file.Read());
  const internal::SweepSummary summary = swept.Summary();
  const auto shard = swept.facts.find("shard");
  if (shard == swept.facts.end() || shard->second != "1/1" ||
      summary.failed_kernels_size() < std::max<ptrdiff_t>(std::ssize(swept.kernels), 1))
    return absl::OkStatus();
  return BadInput("every kernel failed. The first is {}: {}", summary.failed_kernels(0).kernel(),
                  summary.failed_kernels(0).reason());
}

class Sweeper {
 public:
  Sweeper(Client& client, const Options& options, const v1::Settings& settings, SweepFile& file,
          const sweep::Sweep& before)
      : client_(client),
        options_(options),
        settings_(settings),
        file_(file),
        measurer_(client, settings, options.step.fresh()) {
    for (const sweep::Kernel& kernel : before.kernels) before_[kernel.kernel.name()] = &kernel;
    for (const sweep::Task& task : before.tasks) measured_[task.kernel].insert(task.loop);
  }

  bool IsDone(const sweep::Kernel& kernel) const {
    const auto found = before_.find(kernel.kernel.name());
    return found != before_.end() && found->second->finished &&
           found->second->kernel.reason().empty();
  }

  /// For a kernel that has measurements, which must still be its own.
  absl::Status CheckUnchanged(sweep::Kernel& swept) const {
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
    return BadInput("cannot go on with {}: the kernel {} has changed since it was measured",
                    options_.out, kernel.name());
  }

  /// A kernel that is at fault is recorded as failed, and is tried again by the next run.
  absl::Status Sweep(sweep::Kernel& kernel, Progress& progress) const {
    double advanced = 0;
    absl::Status status = Measure(kernel, [&](double share) {
      progress.Advance(share);
      advanced += share;
    });
    progress.Advance(1 - advanced);
    if (ExitStatusOf(status) == 1) return status;
    if (!status.ok()) kernel.kernel.set_reason(MessageOf(status));
    return file_.Finish(kernel.kernel);
  }

 private:
  absl::Status Load(sweep::Kernel& kernel) const {
    ASSIGN_OR_RETURN(const std::vector<std::string> notes,
                     client_.Load(options_.source, kernel.kernel));
    for (const std::string& note : notes) {
      kernel.notes.push_back(absl::StrReplaceAll(note, {{"\n", " "}}));
      PrintNote(fmt::format("{}: {}", kernel.kernel.name(), note));
    }
    return absl::OkStatus();
  }

  absl::Status Describe(sweep::Kernel& kernel) const {
    RETURN_IF_ERROR(Load(kernel));
    v1::ObserveRequest request;
    request.mutable_kernel()->set_kernel(kernel.kernel.id());
    *request.mutable_kernel()->mutable_compile() = settings_.compile();
    *request.mutable_observe() = PartsFor(options_.observations);
    request.mutable_observe()->set_bundle(true);
    const absl::StatusOr<v1::ListLoopsResponse> listing = client_.ListLoops(request.kernel());
    if (!listing.ok()) return listing.status();
    kernel.listing = *listing;
    const absl::StatusOr<v1::Observation> observation = client_.Observe(request);
    return observation.ok() ? file_.Describe(kernel, *observation) : observation.status();
  }

  std::vector<int> LoopsToMeasure(const sweep::Kernel& kernel) const {
    std::vector<int> loops;
    for (const v1::Loop& loop : kernel.listing.loops()) {
      if (loop.tunable() && options_.mode != "kernel") loops.push_back(loop.index());
    }
    // With no tunable loop, the server says why.
    if (options_.mode != "loop" || loops.empty()) loops.insert(loops.begin(), sweep::kAllLoops);
    const auto measured = measured_.find(kernel.kernel.name());
    std::erase_if(loops, [&](int loop) {
      return measured != measured_.end() && measured->second.contains(loop);
    });
    return loops;
  }

  absl::Status Measure(sweep::Kernel& kernel, const std::function<void(double)>& advance) const {
    if (!kernel.kernel.reason().empty()) return absl::OkStatus();
    absl::Status status = Describe(kernel);
    if (!status.ok()) return status;
    // The baseline alone, so that a kernel that cannot run is refused once.
    status = RunBaseline(client_, kernel.kernel.id(), settings_.compile());
    const std::vector<int> loops = LoopsToMeasure(kernel);
    const double share = 1 / static_cast<double>(loops.size() * ActionCount(settings_.grid()));
    const bool has_one_loop =
        std::ranges::count(kernel.listing.loops(), true, &v1::Loop::tunable) == 1;
    sweep::Task task{kernel.kernel.name()};
    for (const int loop : loops) {
      task.loop = loop;
      // With one loop the two modes are one task.
      if (status.ok() && (task.rows.empty() || !has_one_loop)) {
        status = measurer_.Measure(kernel.kernel.id(), task, [&] { advance(share); });
      }
      if (status.ok()) status = file_.PutTask(task);
    }
    return status;
  }

  Client& client_;
  const Options& options_;
  const v1::Settings settings_;
  SweepFile& file_;
  const sweep::TaskMeasurer measurer_;
  std::map<std::string, const sweep::Kernel*> before_;
  std::map<std::string, std::set<int>> measured_;
};

std::vector<sweep::Kernel> ShardOf(const v1::ListKernelsResponse& list, const Options& options) {
  std::vector<sweep::Kernel> shard;
  int64_t position = 0;
  for (const auto* kernels : {&list.kernels(), &list.unusable()}) {
    for (const v1::Kernel& kernel : *kernels) {
      if (position % options.shard_count == options.shard - 1) shard.push_back({kernel, position});
      ++position;
    }
  }
  return shard;
}

absl::Status CheckNoneIsGone(const sweep::Sweep& before, const std::vector<sweep::Kernel>& kernels,
                             const Options& options) {
  std::set<std::string> names;
  for (const sweep::Kernel& swept : kernels) names.insert(swept.kernel.name());
  for (const sweep::Kernel& swept : before.kernels) {
    if (names.contains(swept.kernel.name())) continue;
    return BadInput("cannot go on with {}: its kernel {} is no longer in the dataset", options.out,
                    swept.kernel.name());
  }
  return absl::OkStatus();
}

// "1/1" if they are all there.
std::string JoinShards(const std::set<std::string>& shards) {
  const std::string all = fmt::format("/{}", shards.size());
  const bool whole =
      std::ranges::all_of(shards, [&](const std::string& s) { return s.ends_with(all); });
  return whole ? "1/1" : fmt::format("{}", fmt::join(shards, ","));
}

// A bad setting would otherwise be recorded as every kernel's failure.
absl::Status CheckSettings(Client& client, const v1::Settings& settings) {
  v1::ResetRequest reset;
  reset.set_kernel("builtin/dot");
  *reset.mutable_settings() = settings;
  return client.Reset(reset).status();
}

}  // namespace

absl::Status Sweep(Client& client, const Options& options) {
  // SQLite itself takes a file of one byte for an empty one.
  RETURN_IF_ERROR(
      CheckOutput(options.out, {"a sweep", {"SQLite format 3"}}, PathsIn(options.source)));
  v1::Settings settings = options.settings;
  if (settings.measure().processes() == 0)
    settings.mutable_measure()->set_processes(kDefaultConfirmations);
  const absl::StatusOr<v1::ServerInfo> info = client.GetServerInfo();
  if (!info.ok()) return info.status();
  if (auto status = CheckSettings(client, settings); !status.ok()) return status;
  const absl::StatusOr<v1::ListKernelsResponse> list = DatasetOf(client, options);
  if (!list.ok()) return list.status();

  Facts facts = sweep::FactsOf(settings);
  facts.insert({{"dataset", DatasetFact(options.source)},
                {"shard", fmt::format("{}/{}", options.shard, options.shard_count)},
                {"mode", options.mode},
                {"fresh", options.step.fresh() ? "on" : "off"},
                {"observe", fmt::format("{}", fmt::join(options.observations, ","))},
                {"cpu", info->cpu()},
                {"cpu_identity", info->cpu_identity()},
                {"compiler", info->compiler()},
                {"simdgym", info->version()}});
  const auto file = SweepFile::OpenOrCreate(options.out, facts);
  if (!file.ok()) return file.status();
  const absl::StatusOr<sweep::Sweep> before = (*file)->Read();
  if (!before.ok()) return before.status();
  if (const std::string difference = Difference(before->facts, facts, {"simdgym"});
      !difference.empty()) {
    return BadInput("cannot go on with {}: {}. Choose another file", options.out, difference);
  }

  std::signal(SIGINT, ExplainInterrupt);
  std::vector<sweep::Kernel> kernels = ShardOf(*list, options);
  if (auto status = CheckNoneIsGone(*before, kernels, options); !status.ok()) return status;
  const Sweeper sweeper(client, options, settings, **file, *before);
  absl::Status status = ForEachInParallel(kernels.size(), info->parallel_jobs(), [&](size_t i) {
    return sweeper.CheckUnchanged(kernels[i]);
  });
  if (status.ok()) status = (*file)->Announce(kernels);
  if (!status.ok()) return status;
  {
    const size_t total = kernels.size();
    const size_t done =
        std::erase_if(kernels, [&](const sweep::Kernel& k) { return sweeper.IsDone(k); });
    Progress progress("kernels", total, done);
    // One kernel's confirmations leave the cores to the next one's compiles.
    status = ForEachInParallel(kernels.size(), 1 + info->parallel_measurements(),
                               [&](size_t i) { return sweeper.Sweep(kernels[i], progress); });
  }
  if (status.ok()) {
    RETURN_IF_ERROR(PrintSummary(**file, options));
    return CheckSomeKernelWorks(**file);
  }
  return {status.code(),
          MessageOf(status) + "\nWhat was measured is kept; the same command goes on from there."};
}

absl::Status Observe(Client& client, const Options& options) {
  const auto file = SweepFile::Open(options.sweeps.front());
  if (!file.ok()) return file.status();
  const absl::StatusOr<sweep::Sweep> swept = (*file)->Read();
  const absl::StatusOr<v1::ServerInfo> info = client.GetServerInfo();
  if (!swept.ok() || !info.ok()) return swept.ok() ? info.status() : swept.status();
  const v1::CompileSettings compile = swept->Settings().compile();
  Facts facts = {{"compiler", info->compiler()}};
  if (compile.target().empty() || compile.target() == "native")
    facts["cpu_identity"] = info->cpu_identity();
  if (const std::string difference = Difference(swept->facts, facts, {}); !difference.empty()) {
    return BadInput("this server would observe other code than {} timed: {}",
                    options.sweeps.front(), difference);
  }
  Progress progress("kernels", swept->kernels.size());
  const absl::Status status =
      ForEachInParallel(swept->kernels.size(), info->parallel_jobs(), [&](size_t i) {
        const v1::Kernel& kernel = swept->kernels[i].kernel;
        progress.Advance(1);
        if (kernel.id().empty()) return absl::OkStatus();
        const absl::StatusOr<std::string> id = AddFromSweep(client, **file, kernel.name());
        if (!id.ok()) return id.status();
        v1::ObserveRequest request;
        request.mutable_kernel()->set_kernel(*id);
        *request.mutable_kernel()->mutable_compile() = compile;
        *request.mutable_observe() = PartsFor(options.observations);
        const absl::StatusOr<v1::Observation> observation = client.Observe(request);
        return observation.ok() ? (*file)->PutObservation(kernel.name(), *observation)
                                : observation.status();
      });
  return status.ok() ? PrintSummary(**file, options) : status;
}

absl::StatusOr<std::string> AddFromSweep(Client& client, SweepFile& file,
                                         const std::string& kernel) {
  const absl::StatusOr<v1::Bundle> bundle = file.BundleOf(kernel);
  return bundle.ok() ? client.AddBundle(*bundle) : bundle.status();
}

absl::Status Merge(const Options& options) {
  std::error_code ignored;
  if (fs::exists(options.out, ignored))
    return BadInput("{} exists; merge into a new file", options.out);
  Facts facts;
  std::map<std::string, std::string> ids;
  std::set<std::string> shards;
  for (const std::string& path : options.sweeps) {
    const auto file = SweepFile::Open(path);
    absl::StatusOr<sweep::Sweep> part = file.ok() ? (*file)->Read() : file.status();
    if (!part.ok()) return part.status();
    if (facts.empty()) facts = part->facts;
    shards.merge(std::set<std::string>(absl::StrSplit(part->facts["shard"], ',')));
    const std::string difference =
        Difference(part->facts, facts, {"dataset", "shard", "fresh", "observe", "simdgym"});
    if (!difference.empty()) return BadInput("cannot merge {}: {}", path, difference);
    if (part->facts["dataset"] != facts["dataset"]) facts["dataset"] = "several";
    for (const sweep::Kernel& swept : part->kernels) {
      const v1::Kernel& kernel = swept.kernel;
      if (!kernel.id().empty() &&
          ids.try_emplace(kernel.name(), kernel.id()).first->second != kernel.id()) {
        return BadInput("cannot merge {}: an earlier file has another kernel called {}", path,
                        kernel.name());
      }
    }
  }
  facts["shard"] = JoinShards(shards);
  const auto merged = SweepFile::OpenOrCreate(options.out, facts);
  absl::Status status = merged.status();
  for (const std::string& path : options.sweeps) {
    if (status.ok()) status = (*merged)->Merge(path);
  }
  if (!status.ok()) fs::remove(options.out, ignored);
  RETURN_IF_ERROR(status);
  RETURN_IF_ERROR(PrintSummary(**merged, options));
  return CheckSomeKernelWorks(**merged);
}

}  // namespace simdgym::cli
