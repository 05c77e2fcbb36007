#include "nests/order.h"

#include <fmt/format.h>

#include <algorithm>

#include "nests/loop_tree.h"

namespace simdgym::nests {
namespace {

using Values = std::map<size_t, std::string>;
// Absent where nothing runs.
using Part = std::optional<isl::schedule>;

Part InTurn(const Part& first, const Part& second) {
  if (!first || !second) return first ? first : second;
  return isl::manage(isl_schedule_sequence(first->copy(), second->copy()));
}

class Lowering {
 public:
  Lowering(const Polyhedra& polyhedra, std::vector<const Node*>& marked) : polyhedra_(polyhedra), marked_(marked) {}

  // What lies around a node.
  struct Around {
    isl::union_set instances;
    std::vector<Values> loops = {};
    // Those whose iterations are still to be unrolled.
    std::vector<const Node*> jammed = {};
  };

  Part Children(const Node& parent, const Around& around) {
    Part whole;
    Part statements;
    std::vector<size_t> group;
    const auto end_group = [&] {
      for (auto loop = around.jammed.rbegin(); loop != around.jammed.rend(); ++loop) {
        statements = Band(statements, **loop, (*loop)->values, group, isl_ast_loop_unroll);
      }
      whole = InTurn(whole, std::exchange(statements, {}));
      group.clear();
    };
    for (const Node& child : parent.children) {
      if (child.is_loop()) {
        end_group();
        whole = InTurn(whole, child.jam > 1 ? JammedLoop(child, around) : Loop(child, around));
        continue;
      }
      const isl::union_set own = around.instances.intersect(polyhedra_.InstancesOf(*child.statement));
      if (!own.is_empty()) statements = InTurn(statements, isl::schedule::from_domain(own));
      group.push_back(*child.statement);
    }
    end_group();
    return whole;
  }

 private:
  Part Loop(const Node& loop, Around around) {
    // Separate loops for the ranges in which other statements run keep conditions out of the body.
    const bool separates = !around.jammed.empty() || std::ranges::none_of(loop.children, &Node::is_loop);
    around.loops.push_back(loop.values);
    return Band(Children(loop, around), loop, loop.values, StatementsIn(loop), separates ? isl_ast_loop_separate : isl_ast_loop_default);
  }

  // Whole groups of iterations are unrolled. Those at the ends stay a loop.
  Part JammedLoop(const Node& loop, Around around) {
    const std::vector<size_t> statements = StatementsIn(loop);
    Values groups;
    for (const size_t statement : statements) groups[statement] = fmt::format("{0} * floor(({1}) / {0})", loop.jam, loop.values.at(statement));
    around.loops.push_back(groups);
    Around rest = around;
    rest.instances = InPartialGroups(loop, around);
    around.instances = around.instances.subtract(rest.instances).coalesce();
    around.jammed.push_back(&loop);
    return Band(InTurn(Children(loop, around), Loop(loop, rest)), loop, groups, statements, isl_ast_loop_separate);
  }

  // The last of `around.loops` counts the groups.
  isl::union_set InPartialGroups(const Node& loop, const Around& around) const {
    isl::union_map positions = isl::union_map::empty(polyhedra_.ctx());
    for (const size_t statement : StatementsIn(loop)) {
      std::string values;
      for (const Values& outer : around.loops) values += outer.at(statement) + ", ";
      positions = positions.unite(polyhedra_.Map(statement, fmt::format("[{}{}]", values, loop.values.at(statement))));
    }
    positions = positions.intersect_domain(around.instances);
    const std::string outer = Counters(around.loops.size());
    const isl::union_map same_group(polyhedra_.ctx(), fmt::format("{{ [{0}, a] -> [{0}, b] : {1} <= b < {1} + {2} }}", outer, CounterName(around.loops.size() - 1), loop.jam));
    const isl::union_set missing = positions.range().apply(same_group).subtract(positions.range());
    return positions.intersect_range(missing.apply(same_group)).domain().coalesce();
  }

  Part Band(const Part& body, const Node& loop, const Values& values, const std::vector<size_t>& statements, isl_ast_loop_type type) {
    if (!body) return body;
    std::vector<std::string> pieces;
    pieces.reserve(statements.size());
    for (const size_t statement : statements) pieces.push_back(fmt::format("{} -> [({})]", polyhedra_.Instance(statement), values.at(statement)));
    const isl::multi_union_pw_aff band(polyhedra_.ctx(), polyhedra_.WithParameters(fmt::format("[{{ {} }}]", fmt::join(pieces, "; "))));
    isl::schedule_node node = body->root().child(0).insert_partial_schedule(band);
    node = isl::manage(isl_schedule_node_band_member_set_ast_loop_type(node.release(), 0, type));
    marked_.push_back(&loop);
    return node.insert_mark(isl::id(polyhedra_.ctx(), fmt::format("m{}", marked_.size() - 1))).schedule();
  }

  const Polyhedra& polyhedra_;
  std::vector<const Node*>& marked_;
};

}  // namespace

bool Order::Keeps(const isl::union_map& pairs) const {
  bool keeps = true;
  pairs.foreach_map([&](const isl::map& some) {
    if (!keeps) return;
    isl::union_map(some).apply_domain(times).apply_range(times).foreach_map([&](const isl::map& in_time) {
      keeps = keeps && in_time.intersect(isl::manage(isl_map_lex_ge(in_time.domain().space().release()))).is_empty();
    });
  });
  return keeps;
}

Order OrderOf(const Node& root, const Polyhedra& polyhedra) {
  isl::union_set instances = isl::union_set::empty(polyhedra.ctx());
  for (const size_t statement : StatementsIn(root)) instances = instances.unite(polyhedra.InstancesOf(statement));
  std::vector<const Node*> marked;
  const isl::schedule schedule = Lowering(polyhedra, marked).Children(root, {instances}).value();
  return {schedule, std::move(marked), schedule.map().intersect_domain(instances)};
}

}  // namespace simdgym::nests
