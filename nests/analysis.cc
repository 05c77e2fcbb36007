#include "nests/analysis.h"

#include <algorithm>

namespace simdgym::nests {
namespace {

isl::map PairsOf(const Reference& first, const Reference& second, const Order& original) {
  const auto times_of = [&](const Reference& reference) {
    return original.times.intersect_domain(reference.elements.domain()).as_map();
  };
  const isl::map earlier =
      isl::manage(isl_map_lex_lt_map(times_of(first).release(), times_of(second).release()));
  return first.elements.apply_range(second.elements.reverse()).intersect(earlier).coalesce();
}

std::string Describe(const Access& access) {
  return fmt::format("the {} of {} at line {}", access.writes ? "write" : "read", access.text,
                     access.line);
}

}  // namespace

Analysis::Analysis(const Polyhedra& polyhedra)
    : polyhedra_(polyhedra), memory_(MemoryOf(polyhedra)) {
  const Order original = OrderOf(nest().root, polyhedra);
  temporaries_ = ExpandTemporaries(polyhedra, original, memory_);
  // Writes come first, so that the pairs of an update are kept as a write before a read.
  std::vector<Reference> references = memory_.references;
  std::ranges::sort(references, {}, [](const Reference& each) {
    return std::tuple(!each.access->writes, each.statement, each.access);
  });
  for (const Reference& first : references) {
    for (const Reference& second : memory_.references) {
      if ((!first.access->writes && !second.access->writes) || first.elements.is_empty() ||
          second.elements.is_empty() ||
          first.elements.range_tuple_id().name() != second.elements.range_tuple_id().name())
        continue;
      const isl::map pairs = PairsOf(first, second, original);
      const auto is_same = [&](const Dependence& other) {
        return isl_map_plain_is_equal(other.pairs.get(), pairs.get()) == isl_bool_true;
      };
      if (!pairs.is_empty() && std::ranges::none_of(dependences_, is_same))
        dependences_.push_back({first.access, second.access, pairs});
    }
  }
}

absl::StatusOr<LegalOrder> Analysis::Check(const Node& root) const {
  LegalOrder legal{OrderOf(root, polyhedra_), temporaries_};
  for (const auto& [first, second, pairs] : dependences_) {
    if (legal.order.Keeps(pairs)) continue;
    return BadInput("the schedule breaks a dependence: {} must stay before {}", Describe(*first),
                    Describe(*second));
  }
  RETURN_IF_ERROR(SizeTemporaries(polyhedra_, legal.order, legal.temporaries));
  return legal;
}

}  // namespace simdgym::nests
