#include "sweep/as_dataset.h"

#include <fstream>

#include "api/actions.h"
#include "support/parallel.h"

namespace simdgym::sweep {
namespace {

absl::Status Describe(Client& client, const v1::KernelSource& named, Kernel& kernel,
                      SweepFile& file) {
  ASSIGN_OR_RETURN(kernel.notes, client.Load(named, kernel.kernel));
  v1::ObserveRequest request;
  request.mutable_kernel()->set_kernel(kernel.kernel.id());
  request.mutable_observe()->set_bundle(true);
  ASSIGN_OR_RETURN(const v1::Observation observation, client.Observe(request));
  return file.Describe(kernel, observation);
}

}  // namespace

bool IsSweepFile(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(SweepFile::kStart.size(), ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == SweepFile::kStart;
}

absl::StatusOr<v1::ListKernelsResponse> KernelsOfSweep(const v1::KernelSource& named) {
  v1::KernelSource rest = named;
  rest.clear_path();
  rest.clear_project_target();
  if (rest.ByteSizeLong() > 0)
    return BadInput("{} is a sweep, whose kernels take no other flags or inputs", named.path());
  ASSIGN_OR_RETURN(const auto file, SweepFile::Open(named.path()));
  ASSIGN_OR_RETURN(const Sweep sweep, file->Read());
  v1::ListKernelsResponse list;
  for (const Kernel& swept : sweep.kernels) {
    v1::Kernel kernel = swept.kernel;
    if (kernel.id().empty()) {
      if (kernel.reason().empty())
        kernel.set_reason("the sweep stopped before it read this kernel");
      *list.add_unusable() = std::move(kernel);
      continue;
    }
    // What failed on one machine may work on another.
    kernel.clear_reason();
    kernel.clear_id();
    ASSIGN_OR_RETURN(*kernel.mutable_bundle(), file->BundleOf(kernel.name()));
    *list.add_kernels() = std::move(kernel);
  }
  return list;
}

absl::Status CopyWithSplits(const std::string& path, const v1::ListKernelsResponse& list,
                            const std::string& out) {
  ASSIGN_OR_RETURN(const Sweep sweep, SweepFile::Read(path));
  ASSIGN_OR_RETURN(const auto copy, SweepFile::OpenOrCreate(out, sweep));
  RETURN_IF_ERROR(copy->Merge(path));
  return copy->Announce(KernelsOf(list));
}

absl::Status WriteUnmeasured(Client& client, const v1::KernelSource& named,
                             const v1::ListKernelsResponse& list, const std::string& out,
                             const Listener& listener) {
  Sweep empty{FactsOf({}), ActionSpaceOf(v1::Settings::FULL), {}, {}};
  empty.facts["dataset"] = named.path();
  empty.kernels = KernelsOf(list);
  ASSIGN_OR_RETURN(const v1::ServerInfo info, client.GetServerInfo());
  ASSIGN_OR_RETURN(const auto file, SweepFile::OpenOrCreate(out, empty));
  RETURN_IF_ERROR(file->Announce(empty.kernels));
  listener.start(empty.kernels.size(), 0);
  return ForEachInParallel(empty.kernels.size(), info.parallel_jobs(), [&](size_t i) {
    v1::Kernel& kernel = empty.kernels[i].kernel;
    absl::Status status = kernel.reason().empty() ? Describe(client, named, empty.kernels[i], *file)
                                                  : absl::OkStatus();
    listener.advance(1);
    if (ExitStatusOf(status) == 1) return status;
    if (!status.ok()) kernel.set_reason(MessageOf(status));
    return kernel.reason().empty() ? absl::OkStatus() : file->Finish(kernel);
  });
}

}  // namespace simdgym::sweep
