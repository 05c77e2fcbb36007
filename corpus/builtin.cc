#include "corpus/builtin.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <unordered_map>

#include "corpus/bundles.h"

namespace simdgym {
namespace {

struct Codelet {
  // The folder.
  const char* group;
  const char* family;
  const char* name;
  const char* source;
};

constexpr std::initializer_list<Codelet> kCodelets = {
#include "builtin_codelets.inc"
};

// A line such as "// Variants: T=double, T=int16_t N=100" gives one more kernel for each item.
constexpr std::string_view kVariantsLine = "// Variants: ";

// By family, so that similar kernels never lie on both sides of a split.
const char* SplitOf(std::string_view family) {
  if (family == "signal" || family == "stride" || family == "string" || family == "signals")
    return "validation";
  if (family == "stencil" || family == "dense_algebra" || family == "image" || family == "grids")
    return "test";
  return "train";
}

// Changes `typedef TYPE X;` or `X = NUMBER`, and adds the value to the name.
void SetParameter(const std::string& parameter, const std::string& value, std::string& name,
                  std::string& source) {
  const bool is_number = absl::ascii_isdigit(value.front());
  const std::regex definition(is_number ? "\\b" + parameter + " = (\\d+)"
                                        : "typedef (\\w+) " + parameter + ";");
  std::smatch found;
  if (std::regex_search(source, found, definition)) {
    source.replace(found.position(1), found.length(1), value);
  }
  name += "_" + (is_number ? absl::AsciiStrToLower(parameter) + value
                           : std::string(absl::StripSuffix(value, "_t")));
}

BuiltinKernel Load(const Codelet& codelet, const std::string& name, const std::string& source) {
  BuiltinKernel builtin{{}, CodeletBundle(name + ".c", source)};
  builtin.kernel.set_id(SealBundle(builtin.bundle));
  builtin.kernel.set_name(fmt::format(
      "{}/{}", std::string_view(codelet.group) == "nests" ? kNestsDataset : kBuiltinDataset, name));
  builtin.kernel.set_family(codelet.family);
  builtin.kernel.set_split(SplitOf(codelet.family));
  return builtin;
}

void LoadVariants(const Codelet& codelet, std::vector<BuiltinKernel>& kernels) {
  std::string plain = codelet.source;
  std::string variants;
  if (const size_t start = plain.find(kVariantsLine); start != std::string::npos) {
    const size_t length = plain.find('\n', start) - start;
    variants = plain.substr(start, length).substr(kVariantsLine.size());
    plain.erase(start, length + 1);
  }
  kernels.push_back(Load(codelet, codelet.name, plain));
  for (const auto variant : absl::StrSplit(variants, ',', absl::SkipWhitespace())) {
    std::string name = codelet.name;
    std::string source = plain;
    for (const auto setting : absl::StrSplit(variant, ' ', absl::SkipEmpty())) {
      const std::pair<std::string, std::string> parts = absl::StrSplit(setting, '=');
      SetParameter(parts.first, parts.second, name, source);
    }
    kernels.push_back(Load(codelet, name, source));
  }
}

const std::vector<BuiltinKernel>* LoadGroup(std::string_view group) {
  auto* loaded = new std::vector<BuiltinKernel>;
  for (const Codelet& codelet : kCodelets) {
    if (codelet.group == group) LoadVariants(codelet, *loaded);
  }
  return loaded;
}

}  // namespace

const std::vector<BuiltinKernel>& BuiltinKernels() {
  static const auto* const kernels = LoadGroup("builtin");
  return *kernels;
}

const std::vector<BuiltinKernel>& BuiltinNests() {
  static const auto* const kernels = LoadGroup("nests");
  return *kernels;
}

const BuiltinKernel* FindBuiltinKernel(std::string_view name_or_id) {
  static const auto* const index = [] {
    auto* made = new std::unordered_map<std::string_view, const BuiltinKernel*>;
    for (const auto* group : {&BuiltinKernels(), &BuiltinNests()}) {
      for (const BuiltinKernel& builtin : *group)
        (*made)[builtin.kernel.name()] = (*made)[builtin.kernel.id()] = &builtin;
    }
    return made;
  }();
  const auto found = index->find(name_or_id);
  return found == index->end() ? nullptr : found->second;
}

}  // namespace simdgym
