#include "nests/choices.h"

#include <algorithm>

#include "nests/cost.h"
#include "nests/loop_tree.h"

namespace simdgym::nests {
namespace {

// Of isl's limit. A mask checks every action, and what is hard to check is harder still to write.
constexpr double kWorkShare = 0.1;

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

// A schedule may do these, but they seldom help, and take long to check and to write.
absl::Status CheckOrdinary(const Step& step, size_t argument, const Node& loop, const Loops& loops,
                           bool is_rewritten) {
  if (step.name.text == "skew") {
    const auto is_cut = [](const Node* each) { return each->jam > 1 || IsTile(*each); };
    if (std::ranges::any_of(loops, is_cut)) return BadInput("a skew comes before tiles and jams");
    if (argument == 0 && loop.is_skewed) return BadInput("{} is skewed already", loop.name);
  }
  const bool jams = step.name.text == "jam";
  if (jams && step.arguments[1].text == "1" && is_rewritten)
    return BadInput("the nest keeps its elements in variables already");
  if (jams && loop.jam > 1) return BadInput("{} is jammed already", loop.name);
  const bool tiles = step.name.text == "tile" || (jams && step.arguments.size() > 2);
  if ((jams || tiles) && IsTile(loop)) return BadInput("{} is a loop over blocks", loop.name);
  if (tiles && IsTiled(loop, loops)) return BadInput("{} is tiled already", loop.name);
  return absl::OkStatus();
}

// Sets `text` once the step is known to fit the loops.
absl::Status CheckAction(const std::string& action, size_t statement, const Node& root,
                         bool is_rewritten, const Analysis& analysis, std::string& text) {
  ASSIGN_OR_RETURN(std::vector<Step> steps, ParseSchedule(action));
  Step& step = steps.front();
  const Loops loops = LoopsOutwards(statement, root);
  for (Word& word : step.arguments) {
    if (!word.text.starts_with('L') && !word.text.starts_with('N')) continue;
    ASSIGN_OR_RETURN(const Node* loop, LoopNamed(word.text, loops));
    RETURN_IF_ERROR(CheckOrdinary(step, &word - step.arguments.data(), *loop, loops, is_rewritten));
    word.text = NameOf(*loop, root);
  }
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
