#include "env/generated.h"

#include "env/machine.h"

namespace simdgym {
namespace {

// A listing is one message.
constexpr uint64_t kMaxListed = 1'000'000;
constexpr int kCodeletsInMessage = 64;

absl::StatusOr<GemsDataset> Open(const std::string& dataset) {
  static const CacheShape cache = HostCache();  // In a virtual machine, asking is slow.
  return GemsDataset::Parse(dataset, cache);
}

}  // namespace

absl::StatusOr<GeneratedKernel> FirstGenerated(const std::string& dataset) {
  ASSIGN_OR_RETURN(const GemsDataset kernels, Open(dataset));
  return kernels.Generate(0);
}

absl::StatusOr<v1::ListKernelsResponse> ListGenerated(const std::string& dataset,
                                                      const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const GemsDataset kernels, Open(dataset));
  if (kernels.size() > kMaxListed) {
    return OverLimit("at most {} kernels can be listed at once", kMaxListed);
  }
  v1::ListKernelsResponse response;
  for (uint64_t i = 0; i < kernels.size(); ++i) {
    if (cancelled()) return CancelledError();
    const GeneratedKernel generated = kernels.Generate(i);
    v1::Kernel& kernel = *response.add_kernels();
    kernel.set_id(generated.id);
    kernel.set_name(generated.name);
    kernel.set_family(generated.family);
    kernel.set_split(generated.split);
  }
  return response;
}

absl::Status Generate(const v1::GenerateRequest& request,
                      const std::function<bool(const v1::GenerateResponse&)>& deliver) {
  ASSIGN_OR_RETURN(const GemsDataset kernels, Open(request.dataset()));
  v1::GenerateResponse some;
  for (uint64_t i = 0; i < kernels.size(); ++i) {
    GeneratedKernel generated = kernels.Generate(i);
    v1::File& codelet = *some.add_codelets();
    codelet.set_path(generated.file_name);
    codelet.set_content(std::move(generated.source));
    if (some.codelets_size() < kCodeletsInMessage && i + 1 < kernels.size()) continue;
    if (!deliver(some)) return CancelledError();
    some.Clear();
  }
  return absl::OkStatus();
}

}  // namespace simdgym
