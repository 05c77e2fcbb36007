#include "env/warm_kernel.h"

namespace simdgym {
namespace {

constexpr double kSlowRefusalMs = 1000;
constexpr double kRefusalSeconds = 60;
constexpr int kMaxKillsInARow = 8;

}  // namespace

absl::StatusOr<std::shared_ptr<WarmKernel>> WarmKernel::Analyze(
    const v1::Bundle& bundle, const v1::CompileSettings& settings, const RunLimits& limits,
    WorkerPool& workers, Scratch& scratch, const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(ScratchDirectory directory, scratch.CreateChild());
  std::shared_ptr<WarmKernel> kernel(new WarmKernel(workers, std::move(directory)));
  internal::WorkerRequest request;
  *request.mutable_analyze()->mutable_bundle() = bundle;
  *request.mutable_analyze()->mutable_settings() = settings;
  ASSIGN_OR_RETURN(const auto response, kernel->Run(std::move(request), cancelled));
  kernel->listing_ = response.listing();
  kernel->spec_.bundle = bundle;
  kernel->spec_.bundle.clear_files();  // The workers have them.
  kernel->spec_.limits = limits;
  return kernel;
}

bool WarmKernel::IsIntact() const {
  const std::scoped_lock lock(mutex_);
  return directory_.Exists() && std::ranges::all_of(stamps_, [](const auto& entry) {
           return StampOf(entry.first) == entry.second;
         });
}

absl::Status WarmKernel::Blame(const absl::Status& status) const {
  if (absl::IsCancelled(status) || IsIntact()) return status;
  return Fault("a file of the kernel's changed or was removed while it was in use");
}

absl::StatusOr<const HostSpec*> WarmKernel::Program(const Cancelled& cancelled) {
  return program_flight_.Run("", cancelled, [&]() -> absl::StatusOr<const HostSpec*> {
    if (spec_.program.has_baseline()) return &spec_;
    if (!spec_.bundle.cannot_run().empty()) return Unusable("{}", spec_.bundle.cannot_run());
    internal::WorkerRequest request;
    request.mutable_build_program();
    ASSIGN_OR_RETURN(auto response, Run(std::move(request), cancelled));
    spec_.program = std::move(*response.mutable_program());
    return &spec_;
  });
}

absl::StatusOr<v1::ListNestsResponse> WarmKernel::ListNests(const v1::ListNestsRequest& asked,
                                                            const Cancelled& cancelled) {
  internal::WorkerRequest request;
  *request.mutable_list_nests() = asked;
  ASSIGN_OR_RETURN(auto response, Run(std::move(request), cancelled));
  return std::move(*response.mutable_nests());
}

absl::StatusOr<internal::LinkedVariant> WarmKernel::Compile(const v1::Variant& variant,
                                                            const Cancelled& cancelled) {
  SIMDGYM_ASSERT(spec_.program.has_baseline());
  internal::WorkerRequest request;
  *request.mutable_compile()->mutable_variant() = variant;
  ASSIGN_OR_RETURN(auto response, Run(std::move(request), cancelled));
  return std::move(*response.mutable_variant());
}

v1::ObservationRequest WarmKernel::RequestFor(Fixed part) {
  v1::ObservationRequest parts;
  parts.set_features(part == kFeatures);
  parts.set_graph(part != kFeatures);
  parts.set_no_types(part == kGraphWithoutTypes);
  return parts;
}

absl::StatusOr<const v1::Observation*> WarmKernel::ObserveOnce(Fixed part,
                                                               const Cancelled& cancelled) {
  const auto build = [&]() -> absl::StatusOr<const v1::Observation*> {
    std::unique_ptr<v1::Observation>& kept = fixed_[part];
    if (kept != nullptr) return kept.get();
    ASSIGN_OR_RETURN(v1::Observation observation, Observe(RequestFor(part), {}, cancelled));
    kept = std::make_unique<v1::Observation>(std::move(observation));
    return kept.get();
  };
  return fixed_flight_.Run(std::to_string(part), cancelled, build);
}

absl::StatusOr<std::unique_ptr<Host>> WarmKernel::StartHost(decltype(&Host::Start) start, int core,
                                                            const Cancelled& cancelled) {
  std::unique_lock lock(mutex_);
  if (Clock::now() < refusal_expires_) return refusal_;
  lock.unlock();
  Stopwatch stopwatch;
  ASSIGN_OR_RETURN(ScratchDirectory directory, directory_.CreateChild());
  auto host = start(spec_, std::move(directory), core, cancelled);
  if (absl::Status blamed = Blame(host.status()); blamed != host.status()) return blamed;
  if (absl::IsFailedPrecondition(host.status()) && stopwatch.LapMs() > kSlowRefusalMs) {
    lock.lock();
    refusal_ = host.status();
    refusal_expires_ = SecondsFromNow(kRefusalSeconds);
  }
  return host;
}

absl::Status WarmKernel::JudgeRun(absl::Status status) {
  const std::scoped_lock lock(mutex_);
  if (status.ok()) kills_in_a_row_ = 0;
  if (status != KilledError() || ++kills_in_a_row_ < kMaxKillsInARow) return status;
  return Unusable(
      "the program was killed {} times in a row: either it kills itself, or the machine is out of "
      "memory",
      kMaxKillsInARow);
}

absl::StatusOr<v1::Observation> WarmKernel::Observe(const v1::ObservationRequest& parts,
                                                    const v1::Variant& variant,
                                                    const Cancelled& cancelled) {
  internal::WorkerRequest request;
  *request.mutable_observe()->mutable_parts() = parts;
  *request.mutable_observe()->mutable_variant() = variant;
  ASSIGN_OR_RETURN(auto response, Run(std::move(request), cancelled));
  return std::move(*response.mutable_observation());
}

absl::StatusOr<internal::WorkerResponse> WarmKernel::Run(internal::WorkerRequest request,
                                                         const Cancelled& cancelled) {
  request.set_directory(directory_.path());
  absl::StatusOr<internal::WorkerResponse> response = workers_.Run(request, cancelled);
  if (!response.ok()) return Blame(response.status());
  const std::scoped_lock lock(mutex_);
  for (const std::string& path : response->needed_later()) stamps_[path] = StampOf(path);
  return response;
}

}  // namespace simdgym
