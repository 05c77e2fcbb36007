// Compiles a source once more by its own command, with line numbers and the vectorizer's remarks.
// Neither changes the code, so a build needs no -g to be profiled.
#pragma once

#include "profile/debug_info.h"
#include "support/files.h"
#include "tune/compile_command.h"

namespace simdgym::profile {

struct VectorizerRemark {
  std::filesystem::path file;
  uint32_t line;
  bool is_vectorized;
  std::string text;
};

struct RebuiltSource {
  DebugInfo object;
  std::vector<VectorizerRemark> remarks;
  bool is_by_clang;
};

/// kFailedPrecondition if the compiler fails.
absl::StatusOr<RebuiltSource> Rebuild(tune::CompileCommand command,
                                      const ScratchDirectory& scratch);

}  // namespace simdgym::profile
