#include "client/cli/commands.h"

#include "client/cli/text.h"
#include "support/json.h"

namespace simdgym::cli {
namespace {

// A folder of the user's that is called "builtin" still wins.
bool IsBuiltin(const std::string& name) {
  std::error_code ignored;
  return name == "builtin" ||
         (name.starts_with("builtin/") && !std::filesystem::is_regular_file(name, ignored));
}

absl::StatusOr<v1::Kernel> Add(Client& client, const v1::AddKernelRequest& source) {
  const absl::StatusOr<v1::AddKernelResponse> added = client.AddKernel(source);
  if (!added.ok()) return added.status();
  for (const std::string& note : added->notes()) fmt::print(stderr, "simdgym: note: {}\n", note);
  return added->kernel();
}

// The name or id under which the server knows the command line's kernel.
absl::StatusOr<v1::ListLoopsRequest> KernelOf(Client& client, const Options& options) {
  const v1::AddKernelRequest& source = options.source;
  v1::ListLoopsRequest request;
  *request.mutable_compile() = options.settings.compile();
  if (!IsBuiltin(source.path())) {
    const absl::StatusOr<v1::Kernel> kernel = Add(client, source);
    if (!kernel.ok()) return kernel.status();
    request.set_kernel(kernel->id());
  } else if (!source.function().empty() || !source.build_arguments().empty() ||
             !source.run_arguments().empty() || source.call() > 1) {
    return BadInput("a built-in kernel takes no --function, --call, --arg or compiler flags");
  } else {
    request.set_kernel(source.path());
  }
  return request;
}

template <typename Message>
absl::Status Show(const absl::StatusOr<Message>& message, const Options& options) {
  if (!message.ok()) return message.status();
  return Print(options.json ? ToJson(*message) : ToText(*message));
}

}  // namespace

absl::StatusOr<v1::StepResponse> ResetAndStep(Client& client, const std::string& kernel,
                                              const v1::Settings& settings, v1::StepRequest step) {
  v1::ResetRequest reset;
  reset.set_kernel(kernel);
  *reset.mutable_settings() = settings;
  const absl::StatusOr<v1::ResetResponse> start = client.Reset(reset);
  if (!start.ok()) return start.status();
  *step.mutable_episode() = start->episode();
  return client.Step(step);
}

absl::Status Kernels(Client& client, const Options& options) {
  if (IsBuiltin(options.source.path())) {
    return Show(client.ListKernels(options.source.path()), options);
  }
  const absl::StatusOr<v1::Kernel> kernel = Add(client, options.source);
  if (!kernel.ok()) return kernel.status();
  v1::ListKernelsResponse list;
  *list.add_kernels() = *kernel;
  return Show<v1::ListKernelsResponse>(list, options);
}

absl::Status Loops(Client& client, const Options& options) {
  const absl::StatusOr<v1::ListLoopsRequest> kernel = KernelOf(client, options);
  if (!kernel.ok()) return kernel.status();
  return Show(client.ListLoops(*kernel), options);
}

absl::Status Step(Client& client, const Options& options) {
  const absl::StatusOr<v1::ListLoopsRequest> kernel = KernelOf(client, options);
  if (!kernel.ok()) return kernel.status();
  const auto response = ResetAndStep(client, kernel->kernel(), options.settings, options.step);
  if (!response.ok()) return response.status();
  return Show<v1::Result>(response->result(), options);
}

absl::Status Graph(Client& client, const Options& options) {
  const absl::StatusOr<v1::ListLoopsRequest> kernel = KernelOf(client, options);
  if (!kernel.ok()) return kernel.status();
  v1::ObserveRequest request;
  *request.mutable_observe() = options.observe;
  *request.mutable_kernel() = *kernel;
  if (options.settings.mode() == v1::Settings::LOOP) {
    request.mutable_episode()->set_kernel_id(kernel->kernel());
    *request.mutable_episode()->mutable_settings() = options.settings;
  }
  const absl::StatusOr<v1::Observation> observation = client.Observe(request);
  if (!observation.ok()) return observation.status();
  return Print(observation->graph_export());
}

}  // namespace simdgym::cli
