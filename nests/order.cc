#include "nests/order.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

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

// What lies around a node.
struct Around {
  isl::union_set instances;
  // A jammed loop counts its groups here.
  std::vector<Values> loops = {};
  // Those whose groups are still to be gone through, with their positions among `loops`.
  std::vector<std::pair<const Node*, size_t>> jammed = {};
  bool is_rest = false;

  Around Only(const isl::union_set& some) const {
    return {some.coalesce(), loops, jammed, is_rest};
  }
};

class Lowering {
 public:
  Lowering(const Polyhedra& polyhedra, std::vector<Mark>& marks)
      : polyhedra_(polyhedra), marks_(marks) {}

  // Under a jammed loop, only the iterations that all of a group's members have run side by side.
  // What lies between two such loops, their ragged ends included, keeps its order.
  Part Children(const Node& parent, const Around& around) {
    Part whole;
    Stretch stretch;
    for (const Node& child : parent.children) {
      if (!child.is_loop() || around.jammed.empty()) {
        Extend(stretch, child, around);
        continue;
      }
      const isl::union_map positions = Positions(child, around, /*with_own_value=*/true);
      const isl::union_set ragged =
          InPartialGroups(positions.range(), around, /*with_own_value=*/true);
      const isl::union_set common = positions.range().subtract(ragged).coalesce();
      if (common.is_empty()) {
        Extend(stretch, child, around);
        continue;
      }
      const std::string outer = Counters(around.loops.size() + around.jammed.size());
      const isl::union_set head = common.apply(isl::union_map(
          polyhedra_.ctx(), fmt::format("{{ [{0}, a] -> [{0}, b] : b < a }}", outer)));
      Around rest = around;
      rest.is_rest = true;
      Extend(stretch, child, rest.Only(positions.intersect_range(ragged.intersect(head)).domain()));
      whole = InTurn(whole, ForEachMember(std::exchange(stretch, {}), around));
      whole = InTurn(whole, Loop(child, around.Only(positions.intersect_range(common).domain())));
      Extend(stretch, child, rest.Only(positions.intersect_range(ragged.subtract(head)).domain()));
    }
    return InTurn(whole, ForEachMember(stretch, around));
  }

 private:
  // Statements and loops that each member of a group runs in turn.
  struct Stretch {
    Part body;
    std::vector<size_t> statements;
    bool has_loops = false;
  };

  void Extend(Stretch& stretch, const Node& node, Around around) {
    for (const auto& [loop, position] : std::exchange(around.jammed, {}))
      around.loops.push_back(loop->values);
    Part part;
    if (node.is_loop()) {
      part = Loop(node, around);
    } else if (const isl::union_set own =
                   around.instances.intersect(polyhedra_.InstancesOf(*node.statement));
               !own.is_empty()) {
      part = isl::schedule::from_domain(own);
    }
    if (!part) return;
    stretch.body = InTurn(stretch.body, part);
    stretch.has_loops |= node.is_loop();
    std::ranges::copy(StatementsIn(node), std::back_inserter(stretch.statements));
  }

  Part ForEachMember(Stretch stretch, const Around& around) {
    for (const auto& jammed : std::views::reverse(around.jammed)) {
      const Node& loop = *jammed.first;
      stretch.body = Band(stretch.body, {&loop, /*is_rest=*/true}, loop.values, stretch.statements,
                          stretch.has_loops ? isl_ast_loop_atomic : isl_ast_loop_unroll);
    }
    return stretch.body;
  }

  Part Loop(const Node& loop, Around around) {
    if (loop.jam > 1 && !around.is_rest) return JammedLoop(loop, around);
    // Separate loops for the ranges in which other statements run keep conditions out of the body.
    const bool separates = !around.is_rest && IsInnermost(loop);
    around.loops.push_back(loop.values);
    return Band(Children(loop, around), {&loop, around.is_rest}, loop.values, StatementsIn(loop),
                separates ? isl_ast_loop_separate : isl_ast_loop_default);
  }

  // The iterations that fill no whole group stay a plain loop.
  Part JammedLoop(const Node& loop, const Around& around) {
    const std::vector<size_t> statements = StatementsIn(loop);
    Around alone{around.instances, around.loops, {{&loop, around.loops.size()}}};
    const Values groups = GroupsOf(loop, around);
    alone.loops.push_back(groups);
    const isl::union_map positions = Positions(loop, alone, /*with_own_value=*/false);
    const isl::union_set partial =
        InPartialGroups(positions.range(), alone, /*with_own_value=*/false);
    const isl::union_set whole = positions.range().subtract(partial).coalesce();
    const isl::union_map earlier(
        polyhedra_.ctx(),
        fmt::format("{{ [{0}g, a] -> [{0}h, b] : b < a }}",
                    around.loops.empty() ? "" : Counters(around.loops.size()) + ", "));
    const isl::union_set head = whole.apply(earlier);

    Around inside{positions.intersect_range(whole).domain().coalesce(), alone.loops, around.jammed};
    inside.jammed.push_back(alone.jammed[0]);
    const auto rest = [&](const isl::union_set& some) {
      const Around outside{positions.intersect_range(some).domain().coalesce(), alone.loops,
                           around.jammed, /*is_rest=*/true};
      return Band(Loop(loop, outside), {&loop, /*is_rest=*/true}, groups, statements,
                  isl_ast_loop_default);
    };
    const Part jammed = Band(Children(loop, inside), {&loop}, groups, statements,
                             IsInnermost(loop) ? isl_ast_loop_separate : isl_ast_loop_default);
    return InTurn(InTurn(rest(partial.intersect(head)), jammed), rest(partial.subtract(head)));
  }

  // The first group starts where the loop does, if that is a plain sum. Otherwise it starts at 0.
  Values GroupsOf(const Node& loop, const Around& around) const {
    const isl::union_set positions =
        Positions(loop, {around.instances, around.loops}, /*with_own_value=*/true).range();
    std::optional<isl::aff> first;
    const auto outer = static_cast<int>(around.loops.size());
    if (!positions.is_empty()) {
      const isl::map own =
          isl::manage(isl_map_move_dims(isl_map_from_range(positions.as_set().coalesce().release()),
                                        isl_dim_in, 0, isl_dim_out, 0, outer));
      const isl::pw_aff least = own.lexmin_pw_multi_aff().at(0).coalesce();
      if (isl_pw_aff_n_piece(least.get()) == 1) first = least.gist(least.domain()).as_aff();
    }
    const bool is_plain = first && isl_aff_dim(first->get(), isl_dim_div) == 0 &&
                          isl::manage(isl_aff_get_denominator_val(first->get())).is_one();
    Values groups;
    for (const size_t statement : StatementsIn(loop)) {
      std::string start = is_plain ? std::to_string(first->constant_val().num_si()) : "0";
      const auto add = [&](isl_dim_type type, int position, const std::string& value) {
        const int64_t factor =
            isl::manage(isl_aff_get_coefficient_val(first->get(), type, position)).num_si();
        if (factor != 0) start += Term(factor, value);
      };
      for (int i = 0; is_plain && i < outer; ++i) add(isl_dim_in, i, around.loops[i].at(statement));
      for (int i = 0; is_plain && i < isl_aff_dim(first->get(), isl_dim_param); ++i)
        add(isl_dim_param, i, isl_aff_get_dim_name(first->get(), isl_dim_param, i));
      groups[statement] = fmt::format("{2} + {0} * floor(({1} - ({2})) / {0})", loop.jammed_span(),
                                      loop.values.at(statement), start);
    }
    return groups;
  }

  // From each instance in the loop to the values of the loops around, then of the jammed ones.
  isl::union_map Positions(const Node& loop, const Around& around, bool with_own_value) const {
    isl::union_map positions = isl::union_map::empty(polyhedra_.ctx());
    for (const size_t statement : StatementsIn(loop)) {
      std::vector<std::string> values;
      values.reserve(around.loops.size() + around.jammed.size() + 1);
      for (const Values& outer : around.loops) values.push_back(outer.at(statement));
      for (const auto& jammed : around.jammed) values.push_back(jammed.first->values.at(statement));
      if (with_own_value) values.push_back(loop.values.at(statement));
      positions =
          positions.unite(polyhedra_.Map(statement, fmt::format("[{}]", fmt::join(values, ", "))));
    }
    return positions.intersect_domain(around.instances);
  }

  // The positions that another member of their group lacks.
  isl::union_set InPartialGroups(const isl::union_set& positions, const Around& around,
                                 bool with_own_value) const {
    std::string from = Counters(around.loops.size());
    std::string to = from;
    std::string condition = "true";
    for (const auto& [loop, position] : around.jammed) {
      from += fmt::format(", a{}", position);
      to += fmt::format(", b{}", position);
      condition += fmt::format(" and {0} <= b{1} < {0} + {2} and (b{1} - {0}) mod {3} = 0",
                               CounterName(position), position, loop->jammed_span(), loop->stride);
    }
    const isl::union_map same_group(polyhedra_.ctx(),
                                    fmt::format("{{ [{0}{2}] -> [{1}{2}] : {3} }}", from, to,
                                                with_own_value ? ", own" : "", condition));
    const isl::union_set present = positions.coalesce();
    return present.apply(same_group)
        .subtract(present)
        .apply(same_group)
        .intersect(present)
        .coalesce();
  }

  Part Band(const Part& body, Mark mark, const Values& values,
            const std::vector<size_t>& statements, isl_ast_loop_type type) {
    if (!body) return body;
    std::vector<std::string> pieces;
    for (const size_t statement : std::set(statements.begin(), statements.end()))
      pieces.push_back(
          fmt::format("{} -> [({})]", polyhedra_.Instance(statement), values.at(statement)));
    const isl::multi_union_pw_aff band(
        polyhedra_.ctx(),
        polyhedra_.WithParameters(fmt::format("[{{ {} }}]", fmt::join(pieces, "; "))));
    isl::schedule_node node = body->root().child(0).insert_partial_schedule(band);
    node = isl::manage(isl_schedule_node_band_member_set_ast_loop_type(node.release(), 0, type));
    marks_.push_back(mark);
    return node.insert_mark(isl::id(polyhedra_.ctx(), fmt::format("m{}", marks_.size() - 1)))
        .schedule();
  }

  const Polyhedra& polyhedra_;
  std::vector<Mark>& marks_;
};

}  // namespace

isl::map ValuesOf(size_t statement, const std::vector<const Node*>& loops,
                  const Polyhedra& polyhedra) {
  std::vector<std::string> values;
  values.reserve(loops.size());
  for (const Node* loop : loops) values.push_back(loop->values.at(statement));
  return polyhedra.Map(statement, fmt::format("[{}]", fmt::join(values, ", ")));
}

bool Order::Keeps(const isl::union_map& pairs) const {
  bool keeps = true;
  pairs.apply_domain(times).apply_range(times).foreach_map([&](const isl::map& in_time) {
    keeps =
        keeps && in_time.intersect(isl::manage(isl_map_lex_ge(in_time.domain().space().release())))
                     .is_empty();
  });
  return keeps;
}

Order OrderOf(const Node& root, const Polyhedra& polyhedra) {
  isl::union_set instances = isl::union_set::empty(polyhedra.ctx());
  for (const size_t statement : StatementsIn(root))
    instances = instances.unite(polyhedra.InstancesOf(statement));
  std::vector<Mark> marks;
  const Part schedule = Lowering(polyhedra, marks).Children(root, {instances});
  SIMDGYM_ASSERT(schedule.has_value());
  return {*schedule, std::move(marks), schedule->map().intersect_domain(instances)};
}

}  // namespace simdgym::nests
