// Puts a rewrite's text into the kernel's file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "simdgym/internal/worker.pb.h"
#include "support/edit.h"

namespace simdgym {

/// As a patch has them: in the file's own line endings, with no #line.
std::vector<Edit> RewriteEdits(const internal::Unit& unit, std::string_view rewrite);

struct RewrittenSource {
  /// Diagnostics then give the rewrite's own lines, under the file name "rewrite".
  std::vector<Edit> edits;
  /// See FrontendOptions.
  bool includes_intrinsics;
  /// The lines of the edited file that the rewrite takes up, from the first to after the last.
  int first_line;
  int end_line;
  /// How much later the lines after it come than in the original.
  int added_lines;
};

RewrittenSource SourceToCompile(const internal::Unit& unit, std::string_view rewrite);

}  // namespace simdgym
