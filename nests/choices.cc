#include "nests/choices.h"

#include <algorithm>

#include "nests/cost.h"
#include "nests/loop_tree.h"

namespace simdgym::nests {
namespace {

// Of isl's limit. A mask checks every action, and what is hard to check is harder still to write.
constexpr double kWorkShare = 0.1;
constexpr int kMaxCopies = 16;

// From the inside out, and then the root.
using Loops = std::vector<const Node*>;

Loops LoopsOutwards(size_t statement, const Node& root) {
  Loops loops = LoopsAround(statement, root);
  std::ranges::reverse(loops);
  loops.push_back(&root);
  return loops;
}

bool IsTile(const Node& loop) { return loop.name.ends_with(kTileSuffix); }

bool IsTiled(const Node& loop, const Loops& loops) {
  return std::ranges::count(loops, loop.name + kTileSuffix, &Node::name) > 0;
}

// For a word such as "L1" or "N0".
absl::StatusOr<const Node*> LoopNamed(const std::string& word, const Loops& loops) {
  const size_t level = std::stoul(word.substr(1));
  if (level + 1 >= loops.size()) return BadInput("there is no loop L{}", level);
  if (word.starts_with('L')) return loops[level];
  const std::vector<Node>& siblings = loops[level + 1]->children;
  const auto next = siblings.begin() + (loops[level] - siblings.data()) + 1;
  if (next == siblings.end() || !next->is_loop()) return BadInput("no loop follows L{}", level);
  return &*next;
}

bool IsJammed(const Node& loop) { return loop.jam > 1; }

bool HoldsJam(const Node& node) {
  return IsJammed(node) || std::ranges::any_of(node.children, HoldsJam);
}

bool AnyOf(const Loops& loops, bool (*holds)(const Node&)) {
  return std::ranges::any_of(loops, [&](const Node* loop) { return holds(*loop); });
}

// A schedule may take its steps in any order. But other orders than this seldom help, and isl takes
// seconds to write their loops.
absl::Status CheckOrdinary(const Step& step, const Loops& named, const Loops& around) {
  const std::string& name = step.name.text;
  const bool has_tile = AnyOf(around, IsTile);
  const bool has_jam = AnyOf(around, IsJammed);
  const bool has_skew = AnyOf(around, [](const Node& loop) { return loop.is_skewed; });
  if (name != "jam" && AnyOf(named, HoldsJam)) return BadInput("a jam comes last");
  if (name == "skew" && (has_tile || has_jam))
    return BadInput("a skew comes before tiles and jams");
  if (name == "skew" && named[0]->is_skewed)
    return BadInput("{} is skewed already", named[0]->name);
  if (name == "tile" && (has_tile || has_jam))
    return BadInput("only one tile is allowed, and it must come before any jam");
  if (name != "jam") return absl::OkStatus();
  if (IsJammed(*named[0]) || IsTile(*named[0]))
    return BadInput("{} is jammed already, or is a loop over tiles", named[0]->name);
  if (has_skew && has_tile) return BadInput("skewed loops take a tile or jams, but not both");
  int copies = std::stoi(step.arguments[1].text);
  for (const Node* loop : around) copies *= loop->jam;
  if (copies > kMaxCopies) return BadInput("a statement would have over {} copies", kMaxCopies);
  const bool has_gap =
      AnyOf(around, [](const Node& loop) { return IsTile(loop) && IsJammed(loop); });
  if (has_gap ||
      (step.arguments.size() > 2 && (has_skew || has_tile || has_jam || HoldsJam(*named[0]))))
    return BadInput("a jam with a gap cannot be combined with a skew, a tile or another jam");
  return absl::OkStatus();
}

// Sets `text` once the step is known to fit the loops.
absl::Status CheckAction(const std::string& action, size_t statement, const Node& root,
                         bool is_rewritten, const Analysis& analysis, std::string& text) {
  ASSIGN_OR_RETURN(std::vector<Step> steps, ParseSchedule(action));
  Step& step = steps.front();
  const Loops loops = LoopsOutwards(statement, root);
  Loops named;
  for (Word& word : step.arguments) {
    if (!word.text.starts_with('L') && !word.text.starts_with('N')) continue;
    ASSIGN_OR_RETURN(named.emplace_back(), LoopNamed(word.text, loops));
    word.text = NameOf(*named.back(), root);
  }
  RETURN_IF_ERROR(CheckOrdinary(step, named, loops));
  if (is_rewritten && step.name.text == "jam" && step.arguments[1].text == "1")
    return BadInput("a jam by 1 would change nothing, since the nest is transformed already");
  Node changed = root;
  ASSIGN_OR_RETURN(text, Apply(step, analysis.nest(), changed));
  return analysis.Screen(changed, kWorkShare);
}

}  // namespace

v1::Focus DescribeLoop(size_t statement, const Node& root, const Analysis& analysis) {
  const LoopShape shape(statement, root, analysis);
  const Loops loops = LoopsOutwards(statement, root);
  v1::Focus focus;
  std::vector<int> jams(shape.names().size());
  for (size_t level = 0; level < jams.size(); ++level) {
    const Node& loop = *loops[level];
    const size_t depth = jams.size() - 1 - level;
    jams[depth] = loop.jam;
    v1::Focus::Level& described = *focus.add_levels();
    described.set_name(NameOf(loop, root));
    described.set_jam(loop.jam);
    described.set_is_tile(IsTile(loop));
    described.set_is_tiled(IsTiled(loop, loops));
    described.set_children(loop.children.size());
    *described.mutable_reads() = shape.StridesAlong(depth, /*of_writes=*/false);
    *described.mutable_writes() = shape.StridesAlong(depth, /*of_writes=*/true);
  }
  focus.set_carries_dependence(shape.CarriesDependence());
  focus.set_guessed_cycles(shape.Cycles(jams));
  focus.set_line(analysis.nest().statements[statement].line);
  return focus;
}

v1::Focus::Choice ChoiceFor(const std::string& action, size_t statement, const Node& root,
                            bool is_rewritten, const Analysis& analysis) {
  v1::Focus::Choice choice;
  choice.set_refusal(MessageOf(
      CheckAction(action, statement, root, is_rewritten, analysis, *choice.mutable_step())));
  return choice;
}

}  // namespace simdgym::nests
