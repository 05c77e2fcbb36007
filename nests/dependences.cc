#include "nests/dependences.h"
#include <algorithm>

namespace simdgym::nests {
namespace {

// The pairs of instances that touch one element, with the earlier one on the left.
isl::map Dependence(const Reference& first, const Reference& second, const Order& original) {
  const auto times_of = [&](const Reference& reference) { return original.times.intersect_domain(reference.elements.domain()).as_map(); };
  const isl::map earlier = isl::manage(isl_map_lex_lt_map(times_of(first).release(), times_of(second).release()));
  return first.elements.apply_range(second.elements.reverse()).intersect(earlier).coalesce();
}

std::string Describe(const Access& access) {
  return fmt::format("the {} of {} at line {}", access.writes ? "write" : "read", access.text, access.line);
}

}  // namespace

absl::Status CheckDependences(const Memory& memory, const Order& original, const Order& order) {
  // An update reads and writes the same elements, so its pairs come several times.
  std::vector<isl::map> kept;
  for (const Reference& first : memory.references) {
    for (const Reference& second : memory.references) {
      if ((!first.access->writes && !second.access->writes) || first.elements.range_tuple_id().name() != second.elements.range_tuple_id().name()) continue;
      const isl::map dependence = Dependence(first, second, original);
      const auto is_same = [&](const isl::map& other) { return isl_map_plain_is_equal(other.get(), dependence.get()) == isl_bool_true; };
      if (std::ranges::any_of(kept, is_same)) continue;
      if (!order.Keeps(dependence)) {
        return BadInput("the schedule breaks a dependence: {} must stay before {}", Describe(*first.access), Describe(*second.access));
      }
      kept.push_back(dependence);
    }
  }
  return absl::OkStatus();
}

}  // namespace simdgym::nests
