#include "env/catalog.h"

#include <algorithm>
#include <cctype>

#include "corpus/builtin.h"
#include "corpus/bundles.h"
#include "env/generated.h"
#include "env/request_rules.h"
#include "support/hash.h"

namespace simdgym {
namespace {

// Each holds a folder, its images and perhaps a graph. Running programs are
// bounded apart from this, by their memory.
constexpr size_t kWarmKernels = 256;
// A large upload counts as several, so that all of them hold about a gigabyte.
constexpr size_t kBytesPerWarmKernel = size_t{4} << 20;
constexpr size_t kIdLength = 32;

bool IsId(const std::string& text) {
  return text.size() == kIdLength &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isxdigit(c) != 0; });
}

// A suite of benchmarks runs for minutes before it comes to its later nests. A program that was
// given an input of the user's gets no other.
bool IsNestOutOfReach(const v1::Bundle& bundle) {
  return bundle.has_nest() && !bundle.cannot_run().empty() && !bundle.synthetic_inputs() &&
         bundle.run_arguments().empty() && bundle.inputs().empty() &&
         bundle.standard_input().empty();
}

absl::Status NoSuchBuiltin(const std::string& name) {
  return BadInput("there is no kernel '{}'; `simdgym kernels` lists the built-in ones",
                  name.substr(0, 200));
}

}  // namespace

Catalog::Catalog(Store& store, WorkerPool& workers, Cores& cores, Scratch& scratch,
                 RunLimits limits, const std::string& platform)
    : store_(store),
      workers_(workers),
      scratch_(scratch),
      limits_(std::move(limits)),
      platform_hash_(HashOf({platform})),
      surveyor_(store, workers, cores, scratch, limits_, platform_hash_),
      warm_(kWarmKernels) {}

absl::StatusOr<v1::AddKernelResponse> Catalog::Add(const v1::AddKernelRequest& request,
                                                   const Cancelled& cancelled) {
  internal::WorkerRequest job;
  *job.mutable_resolve() = request;
  job.set_trusted(limits_.sandbox.trusts_client);
  ASSIGN_OR_RETURN(internal::WorkerResponse resolved, workers_.Run(job, cancelled));
  internal::Resolution& resolution = *resolved.mutable_resolution();
  if (resolution.has_bundle() && !request.has_bundle()) {
    const bool could_run = resolution.bundle().cannot_run().empty();
    RETURN_IF_ERROR(surveyor_.Complete(resolution, request.source().call() == 0, cancelled));
    if (could_run && IsNestOutOfReach(resolution.bundle())) {
      v1::AddKernelRequest made_up = request;
      made_up.mutable_source()->set_synthetic(true);
      ASSIGN_OR_RETURN(v1::AddKernelResponse response, Add(made_up, cancelled));
      response.add_notes(resolution.bundle().cannot_run() + ". So its input is made up");
      return response;
    }
  }
  v1::AddKernelResponse response;
  *response.mutable_needed_files() = resolution.needed_files();
  *response.mutable_notes() = resolution.notes();
  response.set_input_summary(resolution.input_summary());
  if (!resolution.has_bundle()) return response;

  v1::Kernel& kernel = *response.mutable_kernel();
  kernel.set_id(SealBundle(*resolution.mutable_bundle()));
  kernel.set_name(KernelName(request.source()));
  kernel.set_synthetic_inputs(resolution.bundle().synthetic_inputs());
  kernel.set_reason(resolution.bundle().cannot_run());
  kernel.set_call(resolution.bundle().skipped_calls() + 1);
  if (resolution.has_project()) *kernel.mutable_project() = resolution.project();
  store_.Put(kernel.id(), resolution.bundle());
  return response;
}

absl::StatusOr<v1::ListKernelsResponse> Catalog::List(const v1::ListKernelsRequest& request,
                                                      const Cancelled& cancelled) {
  if (request.has_source()) {
    internal::WorkerRequest job;
    *job.mutable_list() = request;
    job.set_trusted(limits_.sandbox.trusts_client);
    ASSIGN_OR_RETURN(internal::WorkerResponse listed, workers_.Run(job, cancelled));
    return std::move(*listed.mutable_dataset());
  }
  const std::string& dataset = request.dataset();
  if (GemsDataset::IsName(dataset)) return ListGenerated(dataset, cancelled);
  v1::ListKernelsResponse response;
  for (const BuiltinKernel& builtin :
       dataset.starts_with(kNestsDataset) ? BuiltinNests() : BuiltinKernels()) {
    if (dataset.empty() || dataset == kBuiltinDataset || dataset == kNestsDataset ||
        dataset == builtin.kernel.name()) {
      *response.add_kernels() = builtin.kernel;
    }
  }
  if (response.kernels().empty()) return NoSuchBuiltin(dataset);
  return response;
}

absl::StatusOr<Subject> Catalog::Identify(const std::string& kernel,
                                          const v1::CompileSettings& settings) const {
  if (kernel.empty()) return BadInput("the request names no kernel");
  RETURN_IF_ERROR(CheckCompileSettings(settings));
  Subject subject{kernel, settings, platform_hash_};
  std::string content_id;
  if (GemsDataset::IsName(kernel)) {
    ASSIGN_OR_RETURN(const GeneratedKernel generated, FirstGenerated(kernel));
    auto bundle =
        std::make_shared<v1::Bundle>(CodeletBundle(generated.file_name, generated.source));
    content_id = SealBundle(*bundle);
    subject.kernel_id = generated.id;
    subject.generated = std::move(bundle);
  } else if (!IsId(kernel)) {
    const BuiltinKernel* builtin = FindBuiltinKernel(kernel);
    if (builtin == nullptr) return NoSuchBuiltin(kernel);
    subject.kernel_id = builtin->kernel.id();
  }
  subject.key.append(content_id.empty() ? subject.kernel_id : content_id);
  subject.key.append(std::to_string(settings.fp()));
  subject.key.append(settings.target()).append("/");
  return subject;
}

absl::StatusOr<std::shared_ptr<const v1::ListLoopsResponse>> Catalog::Loops(
    const Subject& subject, const Cancelled& cancelled) {
  const std::string key = subject.key + kCompilerRecordsVersion;
  if (auto listing = store_.Find<v1::ListLoopsResponse>(key)) return listing;
  ASSIGN_OR_RETURN(const std::shared_ptr<WarmKernel> kernel, Warm(subject, cancelled));
  store_.Put(key, kernel->listing());
  return std::shared_ptr<const v1::ListLoopsResponse>(kernel, &kernel->listing());
}

bool Catalog::MayRun(const Subject& subject) {
  const auto bundle = BundleOf(subject);
  return !bundle.ok() || (*bundle)->cannot_run().empty();
}

absl::Status Catalog::CountIterations(const Subject& subject, v1::ListLoopsResponse& listing,
                                      const Cancelled& cancelled) {
  if (listing.loops().empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto bundle, BundleOf(subject));
  const absl::StatusOr<internal::Survey> survey =
      surveyor_.CountIterations(subject.key, *bundle, subject.settings, cancelled);
  if (absl::IsUnavailable(survey.status()) || absl::IsCancelled(survey.status())) {
    return survey.status();
  }
  listing.set_why_not_counted(MessageOf(survey.status()));
  if (!survey.ok() || survey->iterations_size() != listing.loops_size()) return absl::OkStatus();
  listing.set_call(survey->call());
  for (v1::Loop& loop : *listing.mutable_loops())
    loop.set_iterations(survey->iterations(loop.index()));
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<WarmKernel>> Catalog::Warm(const Subject& subject,
                                                          const Cancelled& cancelled) {
  return analyses_.Run(subject.key, cancelled, [&] { return Analyze(subject, cancelled); });
}

absl::StatusOr<std::shared_ptr<WarmKernel>> Catalog::Analyze(const Subject& subject,
                                                             const Cancelled& cancelled) {
  if (auto kernel = warm_.Find(subject.key); kernel != nullptr && kernel->IsIntact()) return kernel;
  ASSIGN_OR_RETURN(const auto bundle, BundleOf(subject));
  auto kernel =
      WarmKernel::Analyze(*bundle, subject.settings, limits_, workers_, scratch_, cancelled);
  if (kernel.ok())
    warm_.Put(subject.key, *kernel, 1 + bundle->ByteSizeLong() / kBytesPerWarmKernel);
  return kernel;
}

absl::StatusOr<std::shared_ptr<const v1::Bundle>> Catalog::BundleOf(const Subject& subject) {
  if (subject.generated != nullptr) return subject.generated;
  if (const BuiltinKernel* builtin = FindBuiltinKernel(subject.kernel_id)) {
    return std::make_shared<const v1::Bundle>(builtin->bundle);
  }
  if (auto added = store_.Find<v1::Bundle>(subject.kernel_id)) return added;
  return absl::NotFoundError(
      fmt::format("the server does not know the kernel {}; add it again", subject.kernel_id));
}

}  // namespace simdgym
