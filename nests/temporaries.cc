#include "nests/temporaries.h"

#include <algorithm>

#include "nests/loop_tree.h"

namespace simdgym::nests {
namespace {

// They lie on the stack.
constexpr int64_t kMaxElements = 8192;

isl::map ElementOf(const Temporary& temporary, size_t statement, const Polyhedra& polyhedra) {
  return polyhedra.Map(statement,
                       fmt::format("{}[{}]", temporary.Name(), Counters(temporary.depth)));
}

// How many of the loops around both statements the two ends of each flow have the same iteration
// of.
size_t SharedDepth(const isl::map& flow, const Nest& nest) {
  const std::vector<size_t>& from = nest.statements[StatementNamed(flow.domain_tuple_id())].loops;
  const std::vector<size_t>& to = nest.statements[StatementNamed(flow.range_tuple_id())].loops;
  const auto common = static_cast<int>(std::ranges::mismatch(from, to).in1 - from.begin());
  int depth = 0;
  while (depth < common && flow.is_subset(isl::manage(
                               isl_map_equate(flow.copy(), isl_dim_in, depth, isl_dim_out, depth))))
    ++depth;
  return depth;
}

// A variable that is declared outside the nest may serve several sums, one after the other.
std::vector<Temporary> UsesOf(int array, const Polyhedra& polyhedra, const Order& original,
                              const Memory& memory) {
  const Nest& nest = polyhedra.nest();
  isl::union_map reads = isl::union_map::empty(polyhedra.ctx());
  isl::union_map writes = reads;
  isl::union_map certain_writes = reads;
  std::map<size_t, Temporary> by_statement;
  for (const Reference& reference : memory.references) {
    if (reference.access->array != array) continue;
    by_statement[reference.statement] = {
        array, {reference.statement}, nest.statements[reference.statement].loops.size()};
    isl::union_map& kind = reference.access->writes ? writes : reads;
    kind = kind.unite(reference.elements);
    if (reference.access->writes && reference.access->is_certain)
      certain_writes = certain_writes.unite(reference.elements);
  }
  const auto join = [&](size_t first, size_t second, size_t depth) {
    Temporary both = by_statement[first];
    both.statements.merge(std::set(by_statement[second].statements));
    both.depth = std::min({both.depth, by_statement[second].depth, depth});
    for (const size_t statement : both.statements) by_statement[statement] = both;
  };
  if (const std::optional<size_t> depth = nest.arrays[array].declared_depth) {
    for (const auto& entry : by_statement) join(by_statement.begin()->first, entry.first, *depth);
  } else if (!by_statement.empty()) {
    const isl::union_flow flow = isl::union_access_info(reads)
                                     .set_must_source(certain_writes)
                                     .set_may_source(writes)
                                     .set_schedule_map(original.times)
                                     .compute_flow();
    flow.may_dependence().foreach_map([&](const isl::map& each) {
      if (!each.is_empty())
        join(StatementNamed(each.domain_tuple_id()), StatementNamed(each.range_tuple_id()),
             SharedDepth(each, nest));
    });
    // It reads the value from before the nest.
    flow.may_no_source().foreach_map([&](const isl::map& each) {
      if (!each.is_empty())
        join(StatementNamed(each.domain_tuple_id()), StatementNamed(each.domain_tuple_id()), 0);
    });
  }
  std::vector<Temporary> temporaries;
  for (const auto& [statement, temporary] : by_statement) {
    if (temporary.depth > 0 && statement == *temporary.statements.begin())
      temporaries.push_back(temporary);
  }
  return temporaries;
}

// The distances between two of its elements that may be in use at the same time. An outer loop
// keeps two apart if each is used in one iteration of it, and those do not run side by side.
isl::set Conflicts(const Temporary& temporary, const Polyhedra& polyhedra, const Node& root) {
  const auto values_in = [&](const std::vector<const Node*>& loops) {
    isl::union_map values = isl::union_map::empty(polyhedra.ctx());
    for (const size_t statement : temporary.statements) {
      values = values.unite(ElementOf(temporary, statement, polyhedra)
                                .reverse()
                                .apply_range(ValuesOf(statement, loops, polyhedra)));
    }
    return values.as_map().coalesce();
  };
  // No transformation changes the order in which the statements are written.
  std::vector<const Node*> loops = LoopsAround(*temporary.statements.begin(), root);
  const std::vector<const Node*> last = LoopsAround(*temporary.statements.rbegin(), root);
  loops.erase(std::ranges::mismatch(loops, last).in1, loops.end());
  while (!values_in(loops).is_single_valued()) loops.pop_back();

  std::vector<std::string> others;
  std::string near = "true";
  for (const Node* loop : loops) {
    near += fmt::format(" and -{0} < {1} - other{2} < {0}", loop->jammed_span(),
                        CounterName(others.size()), others.size());
    others.push_back(fmt::format("other{}", others.size()));
  }
  const isl::map side_by_side(polyhedra.ctx(),
                              fmt::format("{{ [{}] -> [{}] : {} }}", Counters(loops.size()),
                                          fmt::join(others, ", "), near));
  const isl::map values = values_in(loops);
  return values.apply_range(side_by_side)
      .apply_range(values.reverse())
      .deltas()
      .project_out_all_params();
}

}  // namespace

std::string Temporary::Subscript(size_t dimension) const {
  return fmt::format("floor({} / {}) mod {}", CounterName(dimension), gaps[dimension],
                     sizes[dimension]);
}

isl::map Temporary::Places(const Polyhedra& polyhedra) const {
  std::vector<std::string> place;
  place.reserve(sizes.size());
  while (place.size() < sizes.size()) place.push_back(Subscript(place.size()));
  return isl::map(polyhedra.ctx(), fmt::format("{{ {}[{}] -> [{}] }}", Name(), Counters(depth),
                                               fmt::join(place, ", ")));
}

std::vector<Temporary> ExpandTemporaries(const Polyhedra& polyhedra, const Order& original,
                                         Memory& memory) {
  std::vector<Temporary> temporaries;
  for (int array = 0; const Array& each : polyhedra.nest().arrays) {
    if (!each.temporary_type.empty())
      std::ranges::copy(UsesOf(array, polyhedra, original, memory),
                        std::back_inserter(temporaries));
    ++array;
  }
  for (Reference& reference : memory.references) {
    for (const Temporary& temporary : temporaries) {
      if (temporary.array != reference.access->array ||
          !temporary.statements.contains(reference.statement))
        continue;
      reference.elements = ElementOf(temporary, reference.statement, polyhedra)
                               .intersect_domain(reference.elements.domain());
    }
  }
  return temporaries;
}

// By successive moduli: elements that agree in the first dimensions are told apart by the next.
absl::Status SizeTemporaries(const Polyhedra& polyhedra, const Node& root,
                             std::vector<Temporary>& temporaries) {
  const Nest& nest = polyhedra.nest();
  for (Temporary& temporary : temporaries) {
    isl::set conflicts = Conflicts(temporary, polyhedra, root);
    int64_t elements = 1;
    for (int dimension = 0; dimension < static_cast<int>(temporary.depth); ++dimension) {
      const isl::set distances =
          isl::manage(isl_set_reset_tuple_id(conflicts.copy()))
              .apply(isl::map(polyhedra.ctx(),
                              fmt::format("{{ [{}] -> [{}] }}", Counters(temporary.depth),
                                          CounterName(dimension))));
      // They include 0, so all are multiples of their stride.
      const isl::val gap = distances.stride(0);
      const isl::val distance = distances.dim_max_val(0).div(gap);
      const int64_t size =
          distance.is_int() && distance.lt(kMaxElements) ? distance.num_si() + 1 : kMaxElements + 1;
      elements *= size;
      if (elements > kMaxElements) {
        const std::string& counter =
            nest.loops[nest.statements[*temporary.statements.begin()].loops[dimension]].counter;
        return BadInput(
            "'{0}' would become an array with an element for each {1}, and the limit is {2} "
            "elements. Tile the loop "
            "first, as in tile({1}, 64)",
            nest.arrays[temporary.array].text, counter, kMaxElements);
      }
      temporary.sizes.push_back(size);
      temporary.gaps.push_back(gap.num_si());
      conflicts = isl::manage(isl_set_fix_si(conflicts.release(), isl_dim_set, dimension, 0));
    }
  }
  return absl::OkStatus();
}

}  // namespace simdgym::nests
