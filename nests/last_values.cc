#include "nests/last_values.h"

#include <fmt/format.h>

namespace simdgym::nests {
namespace {

// Each time that the loop ends: when that is in the original order, and then its counter's value.
isl::set ExitsOf(size_t index, const Domain& exit, const Polyhedra& polyhedra) {
  const Nest& nest = polyhedra.nest();
  std::vector<std::string> time;
  for (size_t depth = 0; const size_t outer : nest.loops[index].loops_around) {
    time.push_back(std::to_string(outer));
    time.push_back((nest.loops[outer].counts_down ? "-" : "") + CounterName(depth++));
  }
  time.push_back(std::to_string(index));
  time.resize(2 * static_cast<size_t>(nest.depth), "0");
  const std::string map =
      fmt::format("{{ [{}] -> [{}, {}] : {} }}", Counters(exit.depth), fmt::join(time, ", "),
                  CounterName(exit.depth - 1), exit.condition);
  return isl::map(polyhedra.ctx(), polyhedra.WithParameters(map)).range();
}

}  // namespace

std::vector<std::string> SetLastValues(const Polyhedra& polyhedra, CExpressions& expressions) {
  const Nest& nest = polyhedra.nest();
  // By the counter's name and type.
  std::map<std::pair<std::string, std::string>, isl::set> exits;
  for (size_t index = 0; index < nest.loops.size(); ++index) {
    const Loop& loop = nest.loops[index];
    if (!loop.exit) continue;
    const isl::set own =
        ExitsOf(index, *loop.exit, polyhedra).intersect_params(polyhedra.context());
    isl::set& all = exits.try_emplace({loop.counter, loop.type}, own).first->second;
    all = all.unite(own).coalesce();
  }
  std::vector<std::string> statements;
  for (const auto& [counter, all] : exits) {
    if (all.is_empty()) continue;
    const auto& [name, type] = counter;
    const isl::set is_set = all.params().coalesce();
    const isl::pw_aff last = all.lexmax_pw_multi_aff().at(2 * nest.depth).gist(is_set).coalesce();
    const std::string value = expressions.BareText(
        expressions.Value(isl::ast_build::from_context(is_set).expr_from(last)));
    std::string& statement = statements.emplace_back();
    if (!polyhedra.context().is_subset(is_set)) {
      const isl::ast_build build = isl::ast_build::from_context(polyhedra.context());
      statement =
          fmt::format("if ({}) ", expressions.Condition(isl::manage(isl_ast_build_expr_from_set(
                                      build.get(), is_set.gist(polyhedra.context()).release()))));
    }
    statement += type == expressions.index_type()
                     ? fmt::format("{} = {};", name, value)
                     : fmt::format("{} = ({})({});", name, type, value);
  }
  return statements;
}

}  // namespace simdgym::nests
