#include "env/environment.h"

#include <thread>

#include "api/actions.h"
#include "api/cpu_names.h"
#include "api/variants.h"
#include "env/episode.h"
#include "env/machine.h"
#include "env/request_rules.h"
#include "graph/export.h"

namespace simdgym {
namespace {

// Part of every stored result's key. Raise it when a change to compiling, verifying or timing
// makes earlier results incomparable.
constexpr int kMethodVersion = 1;
constexpr int kMaxCandidates = 64;

template <typename Field, typename Values>
void Assign(Field& field, const Values& values) {
  field.Assign(values.begin(), values.end());
}

v1::ServerInfo DescribeServer(const CorePlan& plan) {
  v1::ServerInfo info;
  info.set_version(SIMDGYM_VERSION);
  info.set_cpu(CpuName());
  info.set_cpu_identity(CpuIdentity(plan.timing.front()));
  info.set_cpu_name(CpuNameOf(info.cpu_identity(), info.cpu()));
  Assign(*info.mutable_timing_cores(), plan.timing);
  Assign(*info.mutable_compile_cores(), plan.compile);
  info.set_parallel_jobs(plan.jobs);
  info.set_parallel_measurements(plan.measurements);
  Assign(*info.mutable_confinement_available(), Sandbox::Mechanisms(/*available=*/true));
  Assign(*info.mutable_confinement_missing(), Sandbox::Mechanisms(/*available=*/false));
  Assign(*info.mutable_timing_advice(),
         TimingAdvice(plan.timing.front(), plan.compile.size() == 1));
  return info;
}

absl::Status CheckCandidates(const v1::ObservationRequest& parts, const v1::Variant& variant) {
  if (parts.candidates_size() > kMaxCandidates)
    return OverLimit("an observation may have at most {} candidates", kMaxCandidates);
  if (!parts.candidates().empty() && (variant.has_rewrite() || !variant.schedule().empty()))
    return BadInput("there are no candidates under a schedule or a rewrite");
  for (const v1::Factors& factors : parts.candidates())
    RETURN_IF_ERROR(CheckedFactors(factors, WidestActionSpace()).status());
  return absl::OkStatus();
}

bool Transforms(const v1::Episode& episode) {
  return episode.settings().mode() == v1::Settings::TRANSFORM;
}

v1::EvaluateRequest EvaluationFor(const v1::StepRequest& step, const v1::Episode& after) {
  v1::EvaluateRequest request;
  *request.mutable_variant() = VariantOf(after);
  *request.mutable_measure() = after.settings().measure();
  request.set_penalty(PenaltyOf(after.settings()));
  request.set_fresh(step.fresh());
  request.set_samples(step.samples());
  request.set_assembly(step.assembly());
  request.set_remarks(step.remarks());
  return request;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Environment>> Environment::Create(const EnvironmentOptions& options,
                                                                 const CorePlan& plan,
                                                                 const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(auto store,
                   Store::Open(options.store.empty() ? Store::DefaultDirectory() : options.store,
                               options.store_limit_mb << 20));
  std::unique_ptr<Environment> self(new Environment(options, plan, std::move(store)));

  const std::jthread calibration(&Measurer::Calibrate, &self->measurer_);
  internal::WorkerRequest request;
  request.mutable_version();
  ASSIGN_OR_RETURN(const auto response, self->workers_.Run(request, cancelled));
  self->info_.set_compiler(response.version());
  const std::string platform = fmt::format("method {}; {}; {}", kMethodVersion, response.version(),
                                           self->info_.cpu_identity());
  self->catalog_ = std::make_unique<Catalog>(*self->store_, self->workers_, self->cores_,
                                             self->scratch_, options.run_limits, platform);
  self->evaluator_ =
      std::make_unique<Evaluator>(*self->store_, *self->catalog_, self->cores_, self->measurer_);
  self->answers_ = std::make_unique<AnswerCache>(*self->catalog_);
  return self;
}

Environment::Environment(const EnvironmentOptions& options, const CorePlan& plan,
                         std::unique_ptr<Store> store)
    : options_(options),
      info_(DescribeServer(plan)),
      store_(std::move(store)),
      cores_(plan),
      workers_(options.run_limits.sandbox, scratch_, cores_, options.compile_seconds),
      measurer_(cores_, options.warm_memory_mb << 20) {}

size_t Environment::StepsInParallel() const {
  return cores_.plan().jobs + cores_.plan().measurements;
}

absl::StatusOr<v1::ListKernelsResponse> Environment::ListKernels(
    const v1::ListKernelsRequest& request, const Cancelled& cancelled) {
  return catalog_->List(request, cancelled);
}

absl::StatusOr<v1::AddKernelResponse> Environment::AddKernel(const v1::AddKernelRequest& request,
                                                             const Cancelled& cancelled) {
  return catalog_->Add(request, cancelled);
}

absl::StatusOr<Environment::Kernel> Environment::Open(const std::string& kernel,
                                                      const v1::CompileSettings& settings,
                                                      const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(Subject subject, catalog_->Identify(kernel, settings));
  ASSIGN_OR_RETURN(auto listing, catalog_->Loops(subject, cancelled));
  if (listing->loops_size() > options_.max_loops && catalog_->MayRun(subject)) {
    return OverLimit("the kernel has {} loops, over the server's --loop-limit of {}",
                     listing->loops_size(), options_.max_loops);
  }
  return Kernel{std::move(subject), std::move(listing)};
}

absl::StatusOr<v1::ListLoopsResponse> Environment::ListLoops(const v1::ListLoopsRequest& request,
                                                             const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const auto kernel, Open(request.kernel(), request.compile(), cancelled));
  v1::ListLoopsResponse listing = *kernel.listing;
  if (request.count_iterations()) {
    RETURN_IF_ERROR(catalog_->CountIterations(kernel.subject, listing, cancelled));
  }
  return listing;
}

absl::StatusOr<v1::ListNestsResponse> Environment::ListNests(const v1::ListNestsRequest& request,
                                                             const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const Kernel opened, Open(request.kernel(), request.compile(), cancelled));
  ASSIGN_OR_RETURN(const auto kernel, catalog_->Warm(opened.subject, cancelled));
  return kernel->ListNests(request, cancelled);
}

absl::StatusOr<v1::Result> Environment::Evaluate(const v1::EvaluateRequest& request,
                                                 const Cancelled& cancelled) {
  RETURN_IF_ERROR(CheckMeasureSettings(request.measure()));
  RETURN_IF_ERROR(CheckPenalty(request.penalty()));
  ASSIGN_OR_RETURN(const Kernel kernel, Open(request.kernel(), request.compile(), cancelled));
  if (request.variant().schedule().empty() && !request.variant().has_rewrite())
    RETURN_IF_ERROR(LoopsToHint(*kernel.listing).status());
  return Evaluate(kernel, request, cancelled);
}

absl::StatusOr<v1::Result> Environment::Evaluate(const Kernel& kernel,
                                                 const v1::EvaluateRequest& request,
                                                 const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const v1::Variant variant, Canonical(request.variant(), *kernel.listing));
  ASSIGN_OR_RETURN(v1::Result result,
                   evaluator_->Evaluate({.subject = kernel.subject,
                                         .variant = variant,
                                         .settings = request.measure(),
                                         .fresh = request.fresh() || request.samples(),
                                         .samples = request.samples()},
                                        cancelled));
  result.set_reward(RewardOf(result, PenaltyOf(request)));
  const bool needs_remarks = request.remarks() && !variant.has_rewrite();
  if ((request.assembly() || needs_remarks) && !result.code_id().empty()) {
    v1::ObservationRequest parts;
    parts.set_assembly(request.assembly());
    parts.set_remarks(needs_remarks);
    ASSIGN_OR_RETURN(v1::Observation texts, Observe(kernel, variant, "", {}, parts, cancelled));
    result.mutable_assembly()->swap(*texts.mutable_assembly());
    if (needs_remarks) result.mutable_remarks()->Swap(texts.mutable_remarks());
  }
  return result;
}

absl::StatusOr<v1::ResetResponse> Environment::Reset(const v1::ResetRequest& request,
                                                     const Cancelled& cancelled) {
  RETURN_IF_ERROR(CheckSettings(request.settings()));
  ASSIGN_OR_RETURN(const Kernel kernel,
                   Open(request.kernel(), request.settings().compile(), cancelled));
  v1::ResetResponse response;
  v1::Episode& episode = *response.mutable_episode();
  episode.set_kernel_id(kernel.subject.kernel_id);
  *episode.mutable_settings() = request.settings();
  if (Transforms(episode)) {
    ASSIGN_OR_RETURN(*response.mutable_focus(),
                     StartTransforming(SituateIn(kernel, cancelled), episode));
  } else {
    RETURN_IF_ERROR(StartEpisode(*kernel.listing, episode));
  }
  ASSIGN_OR_RETURN(*response.mutable_observation(),
                   Observe(kernel, episode, request.observe(), cancelled));
  *response.mutable_loops() = kernel.listing->loops();
  return response;
}

absl::StatusOr<v1::StepResponse> Environment::Step(const v1::StepRequest& request,
                                                   const Cancelled& cancelled) {
  v1::StepResponse response;
  v1::Episode& episode = *response.mutable_episode() = request.episode();
  RETURN_IF_ERROR(CheckSettings(episode.settings()));
  ASSIGN_OR_RETURN(const Kernel kernel,
                   Open(episode.kernel_id(), episode.settings().compile(), cancelled));
  RETURN_IF_ERROR(Transforms(episode) ? ApplyTransformAction(request.action(),
                                                             SituateIn(kernel, cancelled), response)
                                      : ApplyAction(request.action(), *kernel.listing, episode));
  if (episode.done() || !episode.settings().reward_at_end()) {
    ASSIGN_OR_RETURN(*response.mutable_result(),
                     Evaluate(kernel, EvaluationFor(request, episode), cancelled));
    response.set_reward(AddResult(response.result(), episode));
  }
  if (episode.done()) response.clear_focus();
  if (!request.has_observe()) return response;
  ASSIGN_OR_RETURN(*response.mutable_observation(),
                   Observe(kernel, episode, request.observe(), cancelled));
  return response;
}

absl::StatusOr<v1::Observation> Environment::Observe(const v1::ObserveRequest& request,
                                                     const Cancelled& cancelled) {
  if (!request.has_episode()) {
    ASSIGN_OR_RETURN(const Kernel kernel,
                     Open(request.kernel().kernel(), request.kernel().compile(), cancelled));
    const std::string& schedule = request.variant().schedule();
    return Observe(kernel, request.variant(), schedule,
                   schedule.empty() ? TunableLoops(*kernel.listing) : std::vector<int>(),
                   request.observe(), cancelled);
  }
  if (request.has_variant())
    return BadInput("an episode has its own variant, so none can be given beside it");
  RETURN_IF_ERROR(CheckSettings(request.episode().settings()));
  ASSIGN_OR_RETURN(const Kernel kernel, Open(request.episode().kernel_id(),
                                             request.episode().settings().compile(), cancelled));
  return Observe(kernel, request.episode(), request.observe(), cancelled);
}

absl::StatusOr<v1::Observation> Environment::Observe(const Kernel& kernel,
                                                     const v1::Episode& episode,
                                                     const v1::ObservationRequest& parts,
                                                     const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const std::vector<int> next,
                   Transforms(episode) ? LoopsAtCursor(SituateIn(kernel, cancelled), episode)
                                       : NextLoops(episode, *kernel.listing));
  return Observe(kernel, VariantOf(episode), episode.progress().transformations(), next, parts,
                 cancelled);
}

absl::StatusOr<v1::Observation> Environment::Observe(const Kernel& opened, const v1::Variant& given,
                                                     const std::string& transformations,
                                                     const std::vector<int>& marked_loops,
                                                     const v1::ObservationRequest& parts,
                                                     const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const v1::Variant variant, Canonical(given, *opened.listing));
  if (!v1::ObservationRequest::Format_IsValid(parts.graph_export())) {
    return BadInput("there is no graph format {}", static_cast<int>(parts.graph_export()));
  }
  const bool exports = parts.graph_export() != v1::ObservationRequest::NO_EXPORT;
  const bool needs_graph = parts.graph() || exports;
  if (variant.has_rewrite() && (needs_graph || parts.features()))
    return BadInput("a rewrite has no graph and no features");
  RETURN_IF_ERROR(CheckCandidates(parts, variant));
  const bool needs_worker = !parts.candidates().empty() || parts.source() || parts.ir() ||
                            parts.bundle() || parts.syntax_tree() || parts.data_flow() ||
                            parts.assembly() || parts.remarks();
  v1::Observation observation;
  if (!needs_graph && !needs_worker && !parts.features()) return observation;
  ASSIGN_OR_RETURN(const auto kernel, catalog_->Warm(opened.subject, cancelled));
  if (needs_worker) {
    v1::ObservationRequest uncached = parts;
    uncached.clear_graph();
    uncached.clear_features();
    ASSIGN_OR_RETURN(observation, kernel->Observe(uncached, variant, cancelled));
  }
  if (parts.features()) {
    ASSIGN_OR_RETURN(const auto features, ObserveOnce(opened.subject, kernel, WarmKernel::kFeatures,
                                                      transformations, cancelled));
    observation.MergeFrom(*features);
  }
  if (!needs_graph) return observation;

  ASSIGN_OR_RETURN(
      const auto unmarked,
      ObserveOnce(opened.subject, kernel,
                  parts.no_types() ? WarmKernel::kGraphWithoutTypes : WarmKernel::kGraph,
                  transformations, cancelled));
  if (const int nodes = unmarked->graph().node_type_size(); nodes > options_.max_graph_nodes) {
    return OverLimit("the graph has {} nodes, over the server's --graph-limit of {}", nodes,
                     options_.max_graph_nodes);
  }
  v1::Graph& graph = *observation.mutable_graph() = unmarked->graph();
  Assign(*graph.mutable_marked_loops(), marked_loops);
  if (exports) observation.set_graph_export(ExportGraph(graph, parts.graph_export()));
  if (!parts.graph()) observation.clear_graph();
  return observation;
}

absl::StatusOr<std::shared_ptr<const v1::Observation>> Environment::ObserveOnce(
    const Subject& subject, const std::shared_ptr<WarmKernel>& kernel, WarmKernel::Fixed part,
    const std::string& schedule, const Cancelled& cancelled) {
  if (schedule.empty()) {
    ASSIGN_OR_RETURN(const v1::Observation* kept, kernel->ObserveOnce(part, cancelled));
    return std::shared_ptr<const v1::Observation>(kernel, kept);
  }
  internal::WorkerRequest job;
  *job.mutable_observe()->mutable_parts() = WarmKernel::RequestFor(part);
  job.mutable_observe()->mutable_variant()->set_schedule(schedule);
  ASSIGN_OR_RETURN(const auto answer, answers_->Ask(subject, job, cancelled));
  return std::shared_ptr<const v1::Observation>(answer, &answer->observation());
}

Situate Environment::SituateIn(const Kernel& kernel, const Cancelled& cancelled) {
  return
      [&](const internal::WorkerRequest::Situate& question) -> absl::StatusOr<internal::Situation> {
        internal::WorkerRequest job;
        *job.mutable_situate() = question;
        ASSIGN_OR_RETURN(const auto answer, answers_->Ask(kernel.subject, job, cancelled));
        if (question.moves_on()) {
          // The next step asks for the same loop by its own cursor.
          job.mutable_situate()->clear_moves_on();
          *job.mutable_situate()->mutable_cursor() = answer->situation().cursor();
          if (answer->situation().refusal().empty()) answers_->Tell(kernel.subject, job, answer);
        }
        return answer->situation();
      };
}

}  // namespace simdgym
