#include "corpus/builtin.h"

#include <fmt/core.h>

#include <algorithm>

#include "corpus/bundles.h"

namespace simdgym {
namespace {

struct Codelet {
  const char* family;
  const char* name;
  const char* source;
};

constexpr std::initializer_list<Codelet> kCodelets = {
#include "builtin_codelets.inc"
};

// By family, so that similar kernels never lie on both sides of a split.
const char* SplitOf(std::string_view family) {
  if (family == "stride" || family == "string") return "validation";
  if (family == "stencil" || family == "dense_algebra" || family == "image") return "test";
  return "train";
}

BuiltinKernel Load(const Codelet& codelet) {
  BuiltinKernel builtin;
  v1::File& file = *builtin.bundle.add_files();
  file.set_path(fmt::format("{}.c", codelet.name));
  file.set_content(codelet.source);
  builtin.bundle.add_sources(file.path());
  AddCodeletMain(builtin.bundle);
  builtin.kernel.set_id(SealBundle(builtin.bundle));
  builtin.kernel.set_name(fmt::format("{}/{}", kBuiltinDataset, codelet.name));
  builtin.kernel.set_family(codelet.family);
  builtin.kernel.set_split(SplitOf(codelet.family));
  return builtin;
}

}  // namespace

const std::vector<BuiltinKernel>& BuiltinKernels() {
  static const auto* const kernels = [] {
    auto* loaded = new std::vector<BuiltinKernel>;
    std::ranges::transform(kCodelets, std::back_inserter(*loaded), Load);
    return loaded;
  }();
  return *kernels;
}

const BuiltinKernel* FindBuiltinKernel(std::string_view name_or_id) {
  for (const BuiltinKernel& builtin : BuiltinKernels()) {
    if (builtin.kernel.name() == name_or_id || builtin.kernel.id() == name_or_id) return &builtin;
  }
  return nullptr;
}

}  // namespace simdgym
