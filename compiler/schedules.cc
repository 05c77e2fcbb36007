#include "compiler/schedules.h"

#include "compiler/frontend.h"
#include "nests/find_nests.h"

namespace simdgym {

absl::StatusOr<nests::FileNests> NestsOf(const internal::Unit& unit) {
  if (unit.symbol().empty()) return BadInput("LLVM IR has a graph, but no nests");
  nests::FileNests file;
  const auto find = [&](const clang::FunctionDecl& function) {
    const internal::ByteRange& nest = unit.layout().nest();
    file = unit.bundle().has_nest() ? nests::FindNests(function, nest.begin(), nest.end())
                                    : nests::FindNests(function);
  };
  RETURN_IF_ERROR(Frontend(unit.bundle(), unit.settings()).InspectKernel(find));
  if (file.source != unit.source())
    return BadInput("the function's name and its body lie in different files");
  return file;
}

absl::StatusOr<std::vector<Edit>> EditsFor(const std::string& schedule, const LoopFactors& factors,
                                           const internal::Unit& unit,
                                           nests::Transformer& transformer) {
  ASSIGN_OR_RETURN(const auto replacements, transformer.Transform(schedule));
  std::vector<Edit> edits;
  for (const Edit& edit : replacements) {
    for (const auto& [loop, hints] : factors) {
      if (!Covers(edit, unit.sites(loop))) continue;
      return BadInput("the schedule replaces loop {}, so give its hints there, with vectorize()",
                      loop);
    }
    edits.push_back(edit);
  }
  return edits;
}

void NameLoopsOfParts(const v1::ListLoopsResponse& listing, v1::ListNestsResponse& nests) {
  for (v1::Nest& nest : *nests.mutable_nests()) {
    for (v1::NestPart& part : *nest.mutable_parts()) {
      int nearest = nest.line();
      for (const v1::Loop& loop : listing.loops()) {
        if (loop.line() > part.line() || loop.line() < nearest || !loop.file().empty()) continue;
        nearest = loop.line();
        part.set_loop(loop.index());
      }
    }
  }
}

}  // namespace simdgym
