#include "nests/transform.h"

#include <fmt/format.h>

#include "nests/choices.h"
#include "nests/guard.h"
#include "nests/layout.h"
#include "nests/loop_tree.h"
#include "nests/plans.h"

namespace simdgym::nests {
namespace {

constexpr size_t kMaxPrintedBytes = size_t{256} << 10;
// Below this the new loops would hardly ever run.
constexpr int64_t kLeastLimit = 1024;

// isl reports by exceptions, and nothing outside this folder does.
template <typename Result>
absl::StatusOr<Result> WithinLimit(const std::optional<Polyhedra>& polyhedra,
                                   const std::function<absl::StatusOr<Result>()>& work) {
  try {
    if (polyhedra) polyhedra->RenewWork();
    return work();
  } catch (const isl::exception& error) {
    if (!polyhedra || polyhedra->HasRunOutOfWork())
      return BadInput("analyzing the nest takes more work than the limit allows");
    return BadInput("isl cannot analyze the nest: {}", error.what());
  }
}

// If the original loops were dropped.
bool WouldLeaveUnusedVariable(const Nest& nest, const LegalOrder& legal,
                              const std::string& index_type) {
  return std::ranges::any_of(nest.loops,
                             [&](const Loop& loop) {
                               return loop.is_declared_outside && loop.type != index_type;
                             }) ||
         std::ranges::any_of(legal.temporaries, [&](const Temporary& each) {
           return !nest.arrays[each.array].declared_depth;
         });
}

absl::StatusOr<Replacement> NewText(const FileNests& file, size_t index, const Analysis& analysis,
                                    const Node& root, const std::string& schedule) {
  ASSIGN_OR_RETURN(const LegalOrder legal, analysis.Check(root));
  CExpressions expressions(analysis.nest());
  ASSIGN_OR_RETURN(const std::vector<Line> loops,
                   WriteLoops(analysis, legal, file.identifiers, expressions));
  std::vector<std::string> guard = GuardOf(analysis.polyhedra(), analysis.memory(), expressions);
  if (guard.empty() && WouldLeaveUnusedVariable(analysis.nest(), legal, expressions.index_type()))
    guard.emplace_back("1");
  if (expressions.limit() < kLeastLimit) return BadInput("the new loops' bounds could overflow");
  std::string text = LayOut(file.source, analysis.nest().placement, schedule, guard, loops);
  if (text.size() > kMaxPrintedBytes)
    return BadInput("the new loops are over the limit of {} kB", kMaxPrintedBytes >> 10);
  const Placement& placement = analysis.nest().placement;
  Replacement replacement{{placement.begin, placement.end, std::move(text)}, index, {}};
  for (const Line& line : loops) {
    if (line.loop_of) replacement.loops.push_back(*line.loop_of);
  }
  return replacement;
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
    return ErrorAt(step.name,
                   fmt::format("begin with `nest N:`, since the nests {} can be transformed",
                               fmt::join(usable, ", ")));
  }
  if (file.nests[index].reason.empty()) return index;
  return ErrorAt(step.nest.value_or(step.name),
                 fmt::format("nest {} cannot be transformed: {}", index, file.nests[index].reason));
}

}  // namespace

std::string WhyNotAnalyzable(const Nest& nest) {
  std::optional<Polyhedra> polyhedra;
  const auto reason =
      WithinLimit<std::string>(polyhedra, [&] { return MemoryOf(polyhedra.emplace(nest)).reason; });
  const std::string text = reason.value_or(MessageOf(reason.status()));
  return text.empty() ? "" : fmt::format("line {}: {}", nest.line, text);
}

struct Transformer::Analyzed {
  std::optional<Polyhedra> polyhedra;
  std::optional<Analysis> analysis;
};

Transformer::Transformer(FileNests file) : file_(std::move(file)) {}
Transformer::~Transformer() = default;

template <typename Result>
absl::StatusOr<Result> Transformer::WithAnalysis(
    size_t nest, const std::function<absl::StatusOr<Result>(Analysis&)>& work) {
  if (!analyzed_.contains(nest)) analyzed_[nest] = std::make_unique<Analyzed>();
  Analyzed& analyzed = *analyzed_[nest];
  return WithinLimit<Result>(analyzed.polyhedra, [&] {
    if (!analyzed.analysis)
      analyzed.analysis.emplace(analyzed.polyhedra.emplace(file_.nests[nest]));
    // A request has the same limit whether or not it is the first.
    analyzed.analysis->polyhedra().RenewWork();
    return work(*analyzed.analysis);
  });
}

v1::ListNestsResponse Transformer::List(bool with_plans) {
  v1::ListNestsResponse listing;
  for (size_t index = 0; index < file_.nests.size(); ++index) {
    const Nest& nest = file_.nests[index];
    v1::Nest& listed = *listing.add_nests();
    listed.set_index(static_cast<int>(index));
    listed.set_line(nest.line);
    listed.set_function(nest.function);
    listed.set_depth(nest.depth);
    listed.set_transformable(nest.reason.empty());
    listed.set_reason(nest.reason);
    if (!nest.reason.empty()) continue;
    listed.set_begin(nest.placement.begin);
    listed.set_end(nest.placement.end);
    listed.set_loops(Outline(nest.root));
    if (!with_plans) continue;
    const auto parts = WithAnalysis<std::vector<v1::NestPart>>(index, PartsOf);
    if (parts.ok()) listed.mutable_parts()->Add(parts->begin(), parts->end());
    if (!parts.ok()) listed.set_reason(MessageOf(parts.status()));
  }
  return listing;
}

absl::StatusOr<std::map<size_t, Transformer::Scheduled>> Transformer::Follow(
    const std::string& schedule) const {
  ASSIGN_OR_RETURN(const std::vector<Step> steps, ParseSchedule(schedule));
  std::map<size_t, Scheduled> named;
  for (const Step& step : steps) {
    ASSIGN_OR_RETURN(const size_t index, NestOf(step, file_));
    const Nest& nest = file_.nests[index];
    Scheduled& scheduled = named.try_emplace(index, Scheduled{nest.root}).first->second;
    ASSIGN_OR_RETURN(scheduled.steps.emplace_back(), Apply(step, nest, scheduled.root));
  }
  return named;
}

absl::StatusOr<std::vector<Replacement>> Transformer::Replacements(const std::string& schedule) {
  ASSIGN_OR_RETURN(const auto named, Follow(schedule));
  std::vector<Replacement> replacements;
  for (const auto& [index, scheduled] : named) {
    const std::string steps = fmt::format("{}", fmt::join(scheduled.steps, "; "));
    const std::string key = fmt::format("{} {}", index, steps);
    if (written_.Find(key) == nullptr) {
      const auto write = [&](const Analysis& analysis) {
        return NewText(file_, index, analysis, scheduled.root, steps);
      };
      ASSIGN_OR_RETURN(const Replacement written, WithAnalysis<Replacement>(index, write));
      written_.Put(key, std::make_shared<const Replacement>(written), written.text.size());
    }
    replacements.push_back(*written_.Find(key));
  }
  return replacements;
}

absl::StatusOr<Transformer::Scheduled> Transformer::Follow(const std::string& schedule,
                                                           size_t nest) const {
  if (nest >= file_.nests.size()) return BadInput("there is no nest {}", nest);
  if (schedule.empty()) return Scheduled{file_.nests[nest].root};
  ASSIGN_OR_RETURN(const auto named, Follow(schedule));
  return named.contains(nest) ? named.at(nest) : Scheduled{file_.nests[nest].root};
}

absl::StatusOr<std::optional<size_t>> Transformer::NextLoop(const std::string& schedule,
                                                            size_t nest,
                                                            std::optional<size_t> statement) {
  ASSIGN_OR_RETURN(const Scheduled scheduled, Follow(schedule, nest));
  const Node& root = scheduled.root;
  if (!file_.nests[nest].reason.empty()) return std::nullopt;
  // No transformation changes the order in which the statements are written.
  const std::vector<const Node*> left =
      statement ? LoopsAround(*statement, root) : std::vector<const Node*>();
  const auto list = [&](const Analysis& analysis) { return analysis.FirstOfInnermostLoops(root); };
  for (const size_t first :
       WithAnalysis<std::vector<size_t>>(nest, list).value_or(std::vector<size_t>())) {
    if (left.empty() || (first > statement && LoopsAround(first, root) != left)) return first;
  }
  return std::nullopt;
}

absl::StatusOr<v1::Focus> Transformer::FocusOn(const std::string& schedule, size_t nest,
                                               size_t statement,
                                               std::span<const std::string> actions) {
  ASSIGN_OR_RETURN(const Scheduled scheduled, Follow(schedule, nest));
  const Node& root = scheduled.root;
  if (!file_.nests[nest].reason.empty() || LoopsAround(statement, root).empty())
    return BadInput("nest {} has no statement {} to transform", nest, statement);
  return WithAnalysis<v1::Focus>(nest, [&](const Analysis& analysis) {
    v1::Focus focus = DescribeLoop(statement, root, analysis);
    for (const std::string& action : actions)
      *focus.add_choices() = ChoiceFor(action, statement, root, !scheduled.steps.empty(), analysis);
    return focus;
  });
}

absl::StatusOr<std::vector<Replacement>> Transformer::Transform(const std::string& schedule) {
  absl::StatusOr<std::vector<Replacement>> replacements = Replacements(schedule);
  if (!replacements.ok()) return Located(replacements.status(), schedule);
  return replacements;
}

void Transformer::ForgetDependencesForTest(size_t nest) {
  WithAnalysis<bool>(nest, [](Analysis& analysis) {
    analysis.ForgetDependencesForTest();
    return true;
  }).IgnoreError();
}

}  // namespace simdgym::nests
