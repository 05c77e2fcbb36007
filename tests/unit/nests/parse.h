// From a source's text to its nests, for tests.
#pragma once

#include <ranges>

#include "compiler/frontend.h"
#include "nests/find_nests.h"
#include "nests/transform.h"

namespace simdgym::nests {

/// Of the function `f`.
inline absl::StatusOr<FileNests> NestsIn(const std::string& source,
                                         const std::string& path = "kernel.c") {
  v1::Bundle bundle;
  bundle.add_sources(path);
  bundle.set_function("f");
  if (path.ends_with(".cc")) bundle.add_compile_flags("-std=c++20");
  v1::File& file = *bundle.add_files();
  file.set_path(path);
  file.set_content(source);
  FileNests found;
  RETURN_IF_ERROR(Frontend(bundle, {}).InspectKernel([&](const clang::FunctionDecl& function) {
    found = FindNests(function);
  }));
  return found;
}

inline absl::StatusOr<std::string> Transformed(Transformer& transformer,
                                               const std::string& schedule) {
  ASSIGN_OR_RETURN(const std::vector<Replacement> replacements, transformer.Transform(schedule));
  std::string source = transformer.file().source;
  for (const Replacement& each : std::views::reverse(replacements))
    source.replace(each.begin, each.end - each.begin, each.text);
  return source;
}

}  // namespace simdgym::nests
