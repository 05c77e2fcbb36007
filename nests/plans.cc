#include "nests/plans.h"

#include <algorithm>

#include "nests/cost.h"
#include "nests/loop_tree.h"

namespace simdgym::nests {
namespace {

constexpr size_t kMaxParts = 8;
constexpr size_t kMaxPlansOfShape = 5;
// How far out a plan reaches.
constexpr size_t kMaxLoopsOut = 3;
// A temporary then has so many places.
constexpr int kTemporaryTile = 256;
constexpr int kRowGap = 16;

// The factors for each loop, with the best guess first.
std::vector<std::vector<int>> JamsFor(const LoopShape& shape, bool needs_jam) {
  const size_t depth = shape.names().size();
  std::vector<std::vector<int>> choices;
  for (const auto& [outer, next] : {std::pair(1, 1),
                                    {1, 2},
                                    {1, 4},
                                    {1, 8},
                                    {2, 1},
                                    {4, 1},
                                    {8, 1},
                                    {2, 2},
                                    {2, 4},
                                    {4, 2},
                                    {4, 4}}) {
    if ((outer > 1 && depth < 3) || (next > 1 && depth < 2) || (needs_jam && next == 1)) continue;
    std::vector<int>& jams = choices.emplace_back(depth, 1);
    if (next > 1) jams[depth - 2] = next;
    if (outer > 1) jams[depth - 3] = outer;
  }
  std::ranges::sort(choices, {}, [&](const std::vector<int>& jams) {
    return std::pair(shape.Cycles(jams), jams);
  });
  return choices;
}

// Plans for the loop around one statement. They name loops by its line, so that the plans of
// several parts can be joined.
class Planner {
 public:
  Planner(size_t statement, const Analysis& analysis)
      : statement_(statement), analysis_(analysis), nest_(analysis.nest()) {}

  v1::NestPart Plan() {
    const LoopShape original(statement_, nest_.root, analysis_);
    const std::vector<std::string>& names = original.names();
    original_cycles_ = original.Cycles(std::vector(names.size(), 1));
    part_.set_line(nest_.statements[statement_].line);
    part_.set_depth(static_cast<int>(names.size()));
    *part_.mutable_features() = original.Features(std::vector(names.size(), 1));
    AddShape("");
    if (original.StreamsRows()) AddJamsWithGap(original);
    const std::string inner = Loop(names.back());
    const bool holds_several = LoopsAround(statement_, nest_.root).back()->children.size() > 1;
    const std::string distribute = fmt::format("distribute({})", inner);
    if (holds_several && original.CarriesDependence() && IsLegal(distribute)) AddShape(distribute);
    for (size_t out = 1; out < std::min(names.size(), kMaxLoopsOut + 1); ++out)
      AddInterchange(names[names.size() - 1 - out], names.back());
    // A skewed loop can be jammed although it reads ahead in the row before.
    for (const int factor : {1, 2}) {
      if (names.size() < 2 || !original.CarriesDependence() || has_jams_) break;
      AddShape(fmt::format("skew({}, {}, {})", inner, Loop(names[names.size() - 2]), factor),
               /*needs_jam=*/true);
    }
    std::ranges::sort(*part_.mutable_plans(), {},
                      [](const v1::Plan& plan) { return std::pair(-plan.guess(), plan.steps()); });
    return part_;
  }

 private:
  std::string Loop(const std::string& name) const {
    return fmt::format("{}@{}", name, nest_.statements[statement_].line);
  }

  static std::string Then(const std::string& first, const std::string& second) {
    return first.empty() || second.empty() ? first + second : first + "; " + second;
  }

  std::optional<Node> TreeOf(const std::string& steps) const {
    Node root = nest_.root;
    if (steps.empty()) return root;
    const auto parsed = ParseSchedule(steps);
    const auto applies = [&](const Step& step) { return Apply(step, nest_, root).ok(); };
    return parsed.ok() && std::ranges::all_of(*parsed, applies) ? std::optional(root)
                                                                : std::nullopt;
  }

  bool IsLegal(const std::string& steps) const {
    const std::optional<Node> root = TreeOf(steps);
    return root && analysis_.Screen(*root, 1).ok();
  }

  void AddInterchange(const std::string& outer, const std::string& inner) {
    const std::string interchange = fmt::format("interchange({}, {})", Loop(outer), Loop(inner));
    std::vector<std::string> ways = {
        interchange, Then(fmt::format("tile({}, {})", Loop(outer), kTemporaryTile), interchange)};
    // In a triangular solve, what followed the inner loop must run between its new iterations.
    const std::vector<size_t> beside = StatementsIn(*LoopsAround(statement_, nest_.root).back());
    if (beside.back() + 1 < nest_.statements.size()) {
      ways.push_back(Then(interchange, fmt::format("fuse({}, {}@{}, -1)", Loop(inner), outer,
                                                   nest_.statements[beside.back() + 1].line)));
    }
    const auto legal =
        std::ranges::find_if(ways, [&](const std::string& steps) { return IsLegal(steps); });
    if (legal != ways.end()) AddShape(*legal);
  }

  // Adds the best ways to jam the two loops around the innermost one.
  void AddShape(const std::string& steps, bool needs_jam = false) {
    const std::optional<Node> root = TreeOf(steps);
    if (!root) return;
    const LoopShape shape(statement_, *root, analysis_);
    const size_t depth = shape.names().size();
    // Only a jam by 2 is checked. A larger one takes long, and is seldom refused.
    std::vector<bool> can_jam(depth, false);
    for (size_t loop = depth - std::min<size_t>(depth, 3); loop + 1 < depth; ++loop) {
      can_jam[loop] = !shape.names()[loop].ends_with(kTileSuffix) &&
                      IsLegal(Then(steps, fmt::format("jam({}, 2)", Loop(shape.names()[loop]))));
    }
    has_jams_ |= depth > 1 && can_jam[depth - 2];
    size_t added = 0;
    for (const std::vector<int>& jams : JamsFor(shape, needs_jam)) {
      std::string jam_steps;
      bool is_possible = true;
      for (size_t loop = 0; loop < depth; ++loop) {
        if (jams[loop] > 1)
          jam_steps =
              Then(jam_steps, fmt::format("jam({}, {})", Loop(shape.names()[loop]), jams[loop]));
        is_possible &= jams[loop] == 1 || can_jam[loop];
      }
      if (!is_possible || (!jam_steps.empty() && ++added > kMaxPlansOfShape)) continue;
      // Even in their own order, the new loops keep elements in variables.
      AddPlan(steps.empty() && jam_steps.empty()
                  ? fmt::format("jam({}, 1)", Loop(shape.names().back()))
                  : Then(steps, jam_steps),
              shape, jams);
    }
    ++shapes_;
  }

  // A CPU fetches ahead along a few long runs of memory, but not along neighbouring short rows.
  void AddJamsWithGap(const LoopShape& shape) {
    std::vector<int> jams(shape.names().size(), 1);
    for (const int count : {4, 8}) {
      jams.rbegin()[1] = count;
      const std::string steps =
          fmt::format("jam({}, {}, {})", Loop(shape.names().rbegin()[1]), count, kRowGap);
      if (IsLegal(steps)) AddPlan(steps, shape, jams).mutable_features()->set_is_tiled(true);
    }
    ++shapes_;
  }

  v1::Plan& AddPlan(const std::string& steps, const LoopShape& shape,
                    const std::vector<int>& jams) {
    v1::Plan& plan = *part_.add_plans();
    plan.set_steps(steps);
    plan.set_shape(shapes_);
    plan.set_guess(original_cycles_ / shape.Cycles(jams));
    *plan.mutable_features() = shape.Features(jams);
    const std::vector<std::string>& names = shape.names();
    const std::string inner = Loop(names.back());
    if (!shape.CarriesDependence()) {
      for (const char* factors : {"", ", 4, 1", ", 8, 1", ", 4, 2", ", 16, 1"})
        plan.add_hints(fmt::format("vectorize({}{})", inner, factors));
    }
    if (names.size() < 3) return plan;
    // For arrays that exceed the cache.
    for (const auto& [rows, columns] : {std::pair(64, 256), {128, 1024}}) {
      plan.add_tilings(fmt::format("tile({}, {}, {}, {}, {}, {})", Loop(names[names.size() - 3]),
                                   rows, Loop(names[names.size() - 2]), rows, inner, columns));
    }
    return plan;
  }

  const size_t statement_;
  const Analysis& analysis_;
  const Nest& nest_;
  v1::NestPart part_;
  double original_cycles_ = 0;
  int shapes_ = 0;
  bool has_jams_ = false;
};

}  // namespace

std::vector<v1::NestPart> PartsOf(const Analysis& analysis) {
  std::vector<size_t> statements = analysis.FirstOfInnermostLoops(analysis.nest().root);
  const auto depth_of = [&](size_t statement) {
    return analysis.nest().statements[statement].domain.depth;
  };
  std::ranges::sort(statements, {}, [&](size_t statement) {
    return std::pair(kMaxDepth - depth_of(statement), statement);
  });
  statements.resize(std::min(statements.size(), kMaxParts));
  std::vector<v1::NestPart> parts;
  parts.reserve(statements.size());
  for (const size_t statement : statements) parts.push_back(Planner(statement, analysis).Plan());
  return parts;
}

}  // namespace simdgym::nests
