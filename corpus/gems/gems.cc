#include "corpus/gems/gems.h"

#include <fmt/core.h>

#include "corpus/gems/draw.h"
#include "corpus/gems/idiom.h"
#include "corpus/gems/name.h"
#include "corpus/gems/reuse.h"
#include "corpus/gems/source.h"
#include "support/errors.h"

namespace simdgym {
namespace {

std::string SplitOf(uint64_t index) {
  if (index % 10 < 8) return "train";
  return index % 10 == 8 ? "validation" : "test";
}

void WriteLabelled(const gems::Name& name, uint64_t index, GeneratedKernel& kernel) {
  const gems::Nest nest = gems::DrawNest(name.options, name.seed, index);
  const gems::Reuse reuse = gems::ReuseOf(nest, name.options.line);
  const bool memory_bound = reuse.IsMemoryBound(name.options.cache);
  kernel.file_name = fmt::format("gems_{}D_{}D_{}_{}S_{}_{}.c", nest.depth, nest.dimensions,
                                 gems::kSizes[nest.size], nest.statement_count, name.seed, index);
  kernel.family = memory_bound ? "memory_bound" : "compute_bound";
  kernel.source += fmt::format("// {}: the reuse distance is {} {} bytes.\n", kernel.family,
                               memory_bound ? "at least" : "at most",
                               memory_bound ? reuse.shortest : reuse.longest);
  gems::AppendSource(nest, kernel.source);
}

void WriteIdiom(const gems::Name& name, uint64_t index, GeneratedKernel& kernel) {
  const std::string_view style = name.options.Style();
  auto* draw = gems::DrawIdiom;
  if (style == "program") draw = gems::DrawProgramLoop;
  if (style == "nest") draw = gems::DrawScheduleNest;
  const gems::Idiom idiom = draw(name.seed, index);
  kernel.file_name = fmt::format("gems_{}_{}_{}.c", style, name.seed, index);
  kernel.family = fmt::format("{}_{}", style, idiom.family);
  gems::AppendSource(idiom, kernel.source);
}

}  // namespace

bool GemsDataset::IsName(std::string_view name) { return name.starts_with(gems::kPrefix); }

absl::StatusOr<GemsDataset> GemsDataset::Parse(std::string_view name, CacheShape host) {
  ASSIGN_OR_RETURN(gems::Name parsed, gems::ParseName(name, host));
  return GemsDataset(std::make_shared<const gems::Name>(std::move(parsed)));
}

uint64_t GemsDataset::size() const { return name_->index ? 1 : name_->count; }

GeneratedKernel GemsDataset::Generate(uint64_t position) const {
  const uint64_t index = name_->index.value_or(position);
  GeneratedKernel kernel;
  kernel.name = fmt::format("{}/{}", name_->as_given, index);
  kernel.id = fmt::format("{}/{}", name_->canonical, index);
  kernel.split = SplitOf(index);
  kernel.source = fmt::format("// {}\n", kernel.id);
  (name_->options.IsLabelled() ? WriteLabelled : WriteIdiom)(*name_, index, kernel);
  return kernel;
}

}  // namespace simdgym
