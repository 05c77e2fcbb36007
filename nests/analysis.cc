#include "nests/analysis.h"

#include <algorithm>
#include <ranges>

#include "nests/loop_tree.h"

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

absl::Status Broken(const Dependence& dependence) {
  return BadInput("the schedule breaks a dependence: {} must stay before {}",
                  Describe(*dependence.first), Describe(*dependence.second));
}

// How far apart a dependence's two ends are, in each loop that holds both.
class Distances {
 public:
  Distances(const Dependence& dependence, const Node& root, const Polyhedra& polyhedra)
      : first_(StatementNamed(dependence.pairs.domain_tuple_id())),
        second_(StatementNamed(dependence.pairs.range_tuple_id())),
        loops_(LoopsAround(first_, root)) {
    const std::vector<const Node*> others = LoopsAround(second_, root);
    loops_.erase(std::ranges::mismatch(loops_, others).in1, loops_.end());
    distances_ = dependence.pairs.apply_domain(ValuesOf(first_, loops_, polyhedra))
                     .apply_range(ValuesOf(second_, loops_, polyhedra))
                     .deltas();
  }

  // Exact without jams. With them, it takes any two iterations that are close enough to run side
  // by side, and so may say no where a loop's ends keep them apart.
  bool AreKept(bool with_jams) const {
    const bool share_body = !loops_.empty() && IsInnermost(*loops_.back());
    std::string reversed = "false";
    std::string undecided = "true";
    std::string equal = "true";
    for (size_t depth = 0; depth < loops_.size(); ++depth) {
      const std::string distance = CounterName(depth);
      reversed += fmt::format(" or ({} and {} < 0)", undecided, distance);
      undecided +=
          fmt::format(" and 0 <= {} < {}", distance, with_jams ? loops_[depth]->jammed_span() : 1);
      equal += fmt::format(" and {} = 0", distance);
    }
    if (first_ > second_) reversed += fmt::format(" or ({})", share_body ? equal : undecided);
    return distances_.is_disjoint(isl::set(
        distances_.ctx(), fmt::format("{{ [{}] : {} }}", Counters(loops_.size()), reversed)));
  }

 private:
  size_t first_;
  size_t second_;
  std::vector<const Node*> loops_;
  isl::set distances_;
};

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

std::vector<size_t> Analysis::FirstOfInnermostLoops(const Node& root) const {
  const auto runs = [&](size_t statement) { return !polyhedra_.InstancesOf(statement).is_empty(); };
  std::vector<size_t> firsts;
  for (const Node& child : root.children) {
    if (!child.is_loop()) continue;
    const std::vector<size_t> inside =
        IsInnermost(child) ? StatementsIn(child) : FirstOfInnermostLoops(child);
    for (const size_t statement : inside | std::views::filter(runs)) {
      firsts.push_back(statement);
      if (IsInnermost(child)) break;
    }
  }
  return firsts;
}

absl::StatusOr<LegalOrder> Analysis::Check(const Node& root) const {
  LegalOrder legal{OrderOf(root, polyhedra_), temporaries_};
  for (const Dependence& dependence : dependences_) {
    if (!legal.order.Keeps(dependence.pairs)) return Broken(dependence);
  }
  RETURN_IF_ERROR(SizeTemporaries(polyhedra_, root, legal.temporaries));
  return legal;
}

// An order with jams has many pieces, and so takes long to make and to test.
absl::Status Analysis::ScreenWithinLimit(const Node& root) const {
  std::vector<const Dependence*> doubtful;
  for (const Dependence& dependence : dependences_) {
    const Distances distances(dependence, root, polyhedra_);
    if (!distances.AreKept(/*with_jams=*/false)) return Broken(dependence);
    if (!distances.AreKept(/*with_jams=*/true)) doubtful.push_back(&dependence);
  }
  std::vector<Temporary> sized = temporaries_;
  RETURN_IF_ERROR(SizeTemporaries(polyhedra_, root, sized));
  if (doubtful.empty()) return absl::OkStatus();
  const Order order = OrderOf(root, polyhedra_);
  for (const Dependence* dependence : doubtful) {
    if (!order.Keeps(dependence->pairs)) return Broken(*dependence);
  }
  return absl::OkStatus();
}

absl::Status Analysis::Screen(const Node& root, double work_share) const {
  polyhedra_.RenewWork(work_share);
  absl::Status status;
  try {
    status = ScreenWithinLimit(root);
  } catch (const isl::exception&) {
    status = BadInput("isl cannot check it within the limit on its work");
  }
  polyhedra_.RenewWork();
  return status;
}

}  // namespace simdgym::nests
