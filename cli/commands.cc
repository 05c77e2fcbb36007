#include "cli/commands.h"

#include "cli/text.h"
#include "support/json.h"

namespace simdgym::cli {
namespace {

absl::StatusOr<v1::ListLoopsRequest> SubjectOf(Client& client, const Options& options) {
  ASSIGN_OR_RETURN(const v1::Kernel kernel, KernelOf(client, options));
  v1::ListLoopsRequest request;
  request.set_kernel(kernel.id());
  *request.mutable_compile() = options.settings.compile();
  return request;
}

template <typename Message>
absl::Status Show(const absl::StatusOr<Message>& message, const Options& options) {
  RETURN_IF_ERROR(message.status());
  return Print(options.json ? ToJson(*message) : ToText(*message));
}

}  // namespace

absl::StatusOr<v1::StepResponse> ResetAndStep(Client& client, const std::string& kernel,
                                              const v1::Settings& settings, v1::StepRequest step) {
  v1::ResetRequest reset;
  reset.set_kernel(kernel);
  *reset.mutable_settings() = settings;
  ASSIGN_OR_RETURN(const v1::ResetResponse start, client.Reset(reset));
  *step.mutable_episode() = start.episode();
  return client.Step(step);
}

absl::Status Actions(Client& client, const Options& options) {
  return Show(client.DescribeActions(options.settings.grid()), options);
}

absl::Status Loops(Client& client, const Options& options) {
  ASSIGN_OR_RETURN(v1::ListLoopsRequest request, SubjectOf(client, options));
  request.set_count_iterations(true);
  return Show(client.ListLoops(request), options);
}

absl::Status Nests(Client& client, const Options& options) {
  v1::ObserveRequest request;
  ASSIGN_OR_RETURN(*request.mutable_kernel(), SubjectOf(client, options));
  if (!options.schedule) {
    v1::ListNestsRequest nests;
    nests.set_kernel(request.kernel().kernel());
    *nests.mutable_compile() = request.kernel().compile();
    nests.set_plans(options.plans);
    return Show(client.ListNests(nests), options);
  }
  request.mutable_variant()->set_schedule(*options.schedule);
  request.mutable_observe()->set_source(true);
  ASSIGN_OR_RETURN(const v1::Observation observation, client.Observe(request));
  return Print(observation.source());
}

absl::Status Step(Client& client, const Options& options) {
  ASSIGN_OR_RETURN(const v1::ListLoopsRequest kernel, SubjectOf(client, options));
  if (options.schedule || options.rewrite) {
    v1::EvaluateRequest request;
    request.set_kernel(kernel.kernel());
    request.mutable_variant()->set_schedule(options.schedule.value_or(""));
    if (options.rewrite) request.mutable_variant()->set_rewrite(*options.rewrite);
    *request.mutable_compile() = kernel.compile();
    *request.mutable_measure() = options.settings.measure();
    request.set_fresh(options.step.fresh());
    request.set_samples(options.step.samples());
    request.set_assembly(options.step.assembly());
    request.set_remarks(options.step.remarks());
    return Show(client.Evaluate(request), options);
  }
  ASSIGN_OR_RETURN(const auto response,
                   ResetAndStep(client, kernel.kernel(), options.settings, options.step));
  return Show<v1::Result>(response.result(), options);
}

absl::Status Graph(Client& client, const Options& options) {
  ASSIGN_OR_RETURN(const v1::ListLoopsRequest kernel, SubjectOf(client, options));
  v1::ObserveRequest request;
  *request.mutable_observe() = options.observe;
  *request.mutable_kernel() = kernel;
  if (options.settings.mode() == v1::Settings::LOOP) {
    request.mutable_episode()->set_kernel_id(kernel.kernel());
    *request.mutable_episode()->mutable_settings() = options.settings;
  }
  ASSIGN_OR_RETURN(const v1::Observation observation, client.Observe(request));
  return Print(observation.graph_export());
}

}  // namespace simdgym::cli
