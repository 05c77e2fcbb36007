// A manifest is refused, or gives kernels with distinct names in an answer that can be sent.

#include <cstdlib>
#include <set>

#include "loaders/dataset.h"

namespace simdgym {
namespace {

bool Holds(std::string_view bytes) {
  v1::ListKernelsRequest request;
  request.mutable_source()->set_path("set/simdgym.toml");
  v1::File& file = *request.mutable_sent()->add_files();
  file.set_path(request.source().path());
  file.set_content(std::string(bytes));
  const absl::StatusOr<v1::ListKernelsResponse> listed = ListClientDataset(request);
  if (!listed.ok()) return absl::IsInvalidArgument(listed.status());
  std::set<std::string> names;
  for (const v1::Kernel& kernel : listed->kernels()) {
    if (!names.insert(kernel.name()).second) return false;
  }
  return v1::ListKernelsResponse().ParseFromString(listed->SerializeAsString());
}

}  // namespace
}  // namespace simdgym

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  if (!simdgym::Holds({data, size})) std::abort();
  return 0;
}
