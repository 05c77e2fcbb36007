// What is known of one nest before any transformation, and the test of a new order against it.
#pragma once

#include "nests/temporaries.h"

namespace simdgym::nests {

/// Pairs of instances that touch one element, of which at least one writes it.
struct Dependence {
  const Access* first;
  const Access* second;
  /// From the earlier instance to the later.
  isl::map pairs;
};

/// An order that gives the original's results.
struct LegalOrder {
  Order order;
  std::vector<Temporary> temporaries;
};

class Analysis {
 public:
  /// `polyhedra` must outlive it.
  explicit Analysis(const Polyhedra& polyhedra);

  const Nest& nest() const { return polyhedra_.nest(); }
  const Polyhedra& polyhedra() const { return polyhedra_; }
  const Memory& memory() const { return memory_; }
  const std::vector<Dependence>& dependences() const { return dependences_; }

  /// For each innermost loop that does something, its first statement that ever runs.
  std::vector<size_t> FirstOfInnermostLoops(const Node& root) const;

  /// If each write keeps its place among the other accesses to its element, every operation gets
  /// the same operands, and so every result has the same bits. The error names two accesses that
  /// do not. `root` must outlive the result.
  absl::StatusOr<LegalOrder> Check(const Node& root) const;

  /// Nearly the same answer, much sooner, for one of many candidates. It passes a few orders that
  /// Check refuses. What it cannot tell with this share of isl's limit, it refuses.
  absl::Status Screen(const Node& root, double work_share) const;

  /// Lets a test show that it notices a wrong order.
  void ForgetDependencesForTest() { dependences_.clear(); }

 private:
  absl::Status ScreenWithinLimit(const Node& root) const;

  const Polyhedra& polyhedra_;
  Memory memory_;
  std::vector<Temporary> temporaries_;
  std::vector<Dependence> dependences_;
};

}  // namespace simdgym::nests
