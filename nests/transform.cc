#include "nests/transform.h"

#include <fmt/format.h>

#include "nests/dependences.h"
#include "nests/guard.h"
#include "nests/layout.h"
#include "nests/loop_tree.h"

namespace simdgym::nests {
namespace {

constexpr size_t kMaxPrintedBytes = size_t{256} << 10;
// Below this the new loops would hardly ever run.
constexpr int64_t kLeastLimit = 1024;

// isl reports by exceptions, and nothing outside this folder does.
template <typename Work>
auto WithPolyhedra(const Nest& nest, const Work& work) -> decltype(work(std::declval<const Polyhedra&>())) {
  std::optional<Polyhedra> polyhedra;
  try {
    return work(polyhedra.emplace(nest));
  } catch (const isl::exception& error) {
    if (!polyhedra || polyhedra->HasRunOutOfWork()) return BadInput("analyzing the nest takes more work than the limit allows");
    return BadInput("isl cannot analyze the nest: {}", error.what());
  }
}

absl::StatusOr<std::string> NewText(const FileNests& file, const Polyhedra& polyhedra, const Node& root, const std::string& schedule) {
  const Nest& nest = polyhedra.nest();
  Memory memory = MemoryOf(polyhedra);
  const Order original = OrderOf(nest.root, polyhedra);
  const Order order = OrderOf(root, polyhedra);
  std::vector<Temporary> temporaries = ExpandTemporaries(polyhedra, original, memory);
  RETURN_IF_ERROR(CheckDependences(memory, original, order));
  RETURN_IF_ERROR(SizeTemporaries(polyhedra, order, temporaries));
  CExpressions expressions(nest);
  const std::vector<Line> loops = WriteLoops(polyhedra, order, temporaries, file.identifiers, expressions);
  const std::vector<std::string> guard = GuardOf(polyhedra, memory, expressions);
  if (expressions.limit() < kLeastLimit) return BadInput("the new loops' bounds could overflow");
  std::string text = LayOut(file.source, nest.placement, schedule, guard, loops);
  if (text.size() > kMaxPrintedBytes) return BadInput("the new loops are over the limit of {} kB", kMaxPrintedBytes >> 10);
  return text;
}

absl::StatusOr<size_t> NestOf(const Step& step, const FileNests& file) {
  if (file.nests.empty()) return BadInput("the function has no loop");
  std::vector<size_t> usable;
  for (size_t i = 0; i < file.nests.size(); ++i) {
    if (file.nests[i].reason.empty()) usable.push_back(i);
  }
  size_t index = usable.empty() ? 0 : usable.front();
  if (step.nest) {
    ASSIGN_OR_RETURN(index, NumberIn(*step.nest, 0, static_cast<int>(file.nests.size()) - 1));
  } else if (usable.size() > 1) {
    return ErrorAt(step.name, fmt::format("begin with `nest N:`, since the nests {} can be transformed", fmt::join(usable, ", ")));
  }
  if (file.nests[index].reason.empty()) return index;
  return ErrorAt(step.nest.value_or(step.name), fmt::format("nest {} cannot be transformed: {}", index, file.nests[index].reason));
}

absl::StatusOr<std::vector<Replacement>> Replacements(const FileNests& file, const std::string& schedule) {
  ASSIGN_OR_RETURN(const std::vector<Step> steps, ParseSchedule(schedule));
  std::map<size_t, Node> roots;
  std::map<size_t, std::vector<std::string>> texts;
  for (const Step& step : steps) {
    ASSIGN_OR_RETURN(const size_t index, NestOf(step, file));
    RETURN_IF_ERROR(Apply(step, roots.try_emplace(index, file.nests[index].root).first->second));
    texts[index].push_back(ToText(step));
  }
  std::vector<Replacement> replacements;
  for (const auto& [index, root] : roots) {
    const Nest& nest = file.nests[index];
    const auto write = [&](const Polyhedra& polyhedra) { return NewText(file, polyhedra, root, fmt::format("{}", fmt::join(texts[index], "; "))); };
    ASSIGN_OR_RETURN(std::string text, WithPolyhedra(nest, write));
    replacements.push_back({nest.placement.begin, nest.placement.end, std::move(text)});
  }
  return replacements;
}

}  // namespace

std::string WhyNotAnalyzable(const Nest& nest) {
  const auto reason = WithPolyhedra(nest, [](const Polyhedra& polyhedra) -> absl::StatusOr<std::string> { return MemoryOf(polyhedra).reason; });
  const std::string text = reason.value_or(MessageOf(reason.status()));
  return text.empty() ? "" : fmt::format("line {}: {}", nest.line, text);
}

v1::ListNestsResponse ListingOf(const FileNests& file) {
  v1::ListNestsResponse listing;
  for (const Nest& nest : file.nests) {
    v1::Nest& listed = *listing.add_nests();
    listed.set_index(listing.nests_size() - 1);
    listed.set_line(nest.line);
    listed.set_function(nest.function);
    listed.set_depth(nest.depth);
    listed.set_transformable(nest.reason.empty());
    listed.set_reason(nest.reason);
    if (nest.reason.empty()) listed.set_loops(Outline(nest.root));
  }
  return listing;
}

absl::StatusOr<std::vector<Replacement>> Transform(const FileNests& file, const std::string& schedule) {
  absl::StatusOr<std::vector<Replacement>> replacements = Replacements(file, schedule);
  if (!replacements.ok()) return Located(replacements.status(), schedule);
  return replacements;
}

}  // namespace simdgym::nests
