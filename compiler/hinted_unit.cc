#include "compiler/hinted_unit.h"

#include "compiler/loop_tags.h"

namespace simdgym {
namespace {

// Whether a loop is unrolled can decide whether clang splits a static array, or finds it constant.
// Returns the name of a variable that the variant would have to share and cannot, or nothing.
std::string ShareVariables(const llvm::Module& program, HintedUnit& hinted) {
  for (const llvm::GlobalVariable& variable : hinted.open.module->globals()) {
    const llvm::GlobalVariable* theirs = program.getNamedGlobal(variable.getName());
    if (variable.isDeclaration() || (theirs != nullptr && FormOf(*theirs) == FormOf(variable))) {
      hinted.variables.insert(variable.getName());
    } else if (!variable.isConstant()) {
      return variable.getName().str();
    }
  }
  return "";
}

absl::StatusOr<HintedUnit> ParseAgain(const internal::Unit& unit, const llvm::Module& program,
                                      LoopFactors factors) {
  ASSIGN_OR_RETURN(internal::Unit rebuilt, RebuildUnit(unit, PragmaEdits(unit, factors)));
  if (rebuilt.sites_size() != unit.sites_size()) return BadInput("the pragmas changed the loops");
  ASSIGN_OR_RETURN(OpenUnit open, OpenUnit::Open(rebuilt));
  HintedUnit hinted{std::move(open)};
  const std::string unshared = ShareVariables(program, hinted);
  if (unshared.empty()) {
    // The lines are those of the user's file.
    *rebuilt.mutable_listing() = unit.listing();
    hinted.rebuilt = std::move(rebuilt);
    return hinted;
  }
  // Such code cannot run in the baseline's program, and that is no reason for a penalty.
  const std::string reason = fmt::format(
      "clang would lay out the static variable '{}' differently from the baseline", unshared);
  std::map<int, std::string> not_unrolled;
  // The loops whose fate changed are the likely cause. If there are none, any loop may be.
  for (const bool blames_all : {false, true}) {
    for (auto& [loop, hints] : factors) {
      const bool has_changed = unit.sites(loop).removal() != rebuilt.sites(loop).removal();
      if (!hints.has_unroll() || !(has_changed || blames_all)) continue;
      hints.clear_unroll();
      not_unrolled[loop] = "the unroll count was left out, since " + reason;
    }
    if (!not_unrolled.empty()) break;
  }
  if (not_unrolled.empty()) return BadInput("with these hints {}", reason);
  ASSIGN_OR_RETURN(HintedUnit without, ParseAgain(unit, program, std::move(factors)));
  without.not_unrolled.merge(not_unrolled);
  return without;
}

// For each range, the loops whose sites lie in it; and then all the others.
std::vector<std::vector<int>> LoopsBy(const std::vector<Edit>& ranges, const internal::Unit& unit) {
  std::vector<std::vector<int>> loops(ranges.size() + 1);
  for (int loop = 0; loop < unit.sites_size(); ++loop) {
    const auto covers = [&](const Edit& range) { return Covers(range, unit.sites(loop)); };
    loops[llvm::find_if(ranges, covers) - ranges.begin()].push_back(loop);
  }
  return loops;
}

absl::StatusOr<HintedUnit> ParseNewLoops(const internal::Unit& unit, const llvm::Module& program,
                                         const Changes& changes) {
  ASSIGN_OR_RETURN(internal::Unit rebuilt,
                   RebuildUnit(unit, PragmaEdits(unit, changes.factors, changes.new_loops)));
  const std::string& source = rebuilt.source();
  std::vector<Edit> written;
  for (const Edit& edit : changes.new_loops) {
    const size_t begin = source.find(edit.text, written.empty() ? 0 : written.back().end);
    written.push_back({begin, begin + edit.text.size(), ""});
  }
  const std::vector<int> before = LoopsBy(changes.new_loops, unit).back();
  std::vector<std::vector<int>> new_loops = LoopsBy(written, rebuilt);
  const std::vector<int> after = new_loops.back();
  new_loops.pop_back();
  if (before.size() != after.size())
    return Unusable("the schedule changed loops outside its nests");
  ASSIGN_OR_RETURN(OpenUnit open, OpenUnit::Open(rebuilt));
  HintedUnit hinted{std::move(open), std::move(rebuilt)};
  hinted.new_loops = std::move(new_loops);
  for (size_t i = 0; i < before.size(); ++i) hinted.kept_loops[before[i]] = after[i];
  const std::string unshared = ShareVariables(program, hinted);
  if (unshared.empty()) return hinted;
  return Unusable(
      "the new loops cannot be timed beside the old, since clang would keep the static variable "
      "'{}' in another form",
      unshared);
}

}  // namespace

absl::StatusOr<HintedUnit> HintedUnit::Open(const internal::Unit& unit, const Changes& changes) {
  ASSIGN_OR_RETURN(OpenUnit open, OpenUnit::Open(unit));
  if (!changes.new_loops.empty()) return ParseNewLoops(unit, *open.module, changes);
  const LoopFactors& factors = changes.factors;
  // Only the front end can merge a pragma with the loop's own. And a further hint may change the
  // first half of the optimizer too, which unrolls short loops.
  const auto needs_front_end = [&](const auto& each) {
    return HasFurtherHints(each.second) || !unit.sites(each.first).own_hints().empty();
  };
  if (llvm::any_of(factors, needs_front_end)) return ParseAgain(unit, *open.module, factors);
  SetLoopHints(*open.module, factors);
  llvm::StringSet<> variables = VariableNames(*open.module);
  return HintedUnit{.open = std::move(open), .variables = std::move(variables)};
}

std::string FormOf(const llvm::GlobalVariable& variable) {
  std::string form = variable.isConstant() ? "constant " : "";
  llvm::raw_string_ostream(form) << *variable.getValueType();
  return form;
}

llvm::StringSet<> VariableNames(const llvm::Module& module) {
  llvm::StringSet<> names;
  for (const llvm::GlobalVariable& variable : module.globals()) names.insert(variable.getName());
  return names;
}

}  // namespace simdgym
