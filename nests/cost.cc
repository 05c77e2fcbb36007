#include "nests/cost.h"

#include <algorithm>
#include <numeric>

#include "nests/loop_tree.h"

namespace simdgym::nests {
namespace {

constexpr double kLanes = 4;
constexpr double kLoadCycles = 0.5;
constexpr double kStoreCycles = 1;
constexpr double kOperationCycles = 0.5;
constexpr double kLatencyCycles = 4;
// For an access that leaves its cache line in each iteration.
constexpr double kNewLineCycles = 1.5;
// Each copy of a statement needs registers, and makes the rest at the ends longer.
constexpr double kCopyCycles = 0.004;
constexpr size_t kLevelsInFeatures = 3;

// How the statement's counters change when one loop goes on and the others stay. Empty for a tile.
std::vector<int64_t> StepOf(const isl::map& values, int loop) {
  isl::map later = isl::manage(
      isl_map_order_lt(isl_map_universe(values.range().space().map_from_set().release()),
                       isl_dim_in, loop, isl_dim_out, loop));
  for (int other = 0; other < static_cast<int>(values.range_tuple_dim()); ++other) {
    if (other != loop)
      later = isl::manage(isl_map_equate(later.release(), isl_dim_in, other, isl_dim_out, other));
  }
  isl::set steps =
      values.apply_range(later).apply_range(values.reverse()).deltas().project_out_all_params();
  if (steps.is_empty()) return {};
  std::vector<int64_t> step;
  for (int counter = 0; counter < static_cast<int>(steps.tuple_dim()); ++counter) {
    const isl::val least = steps.dim_min_val(counter);
    const isl::val smallest = least.is_nonneg() ? least : steps.dim_max_val(counter);
    step.push_back(smallest.is_int() ? smallest.num_si() : 0);
  }
  return step;
}

double CopiesOf(const std::vector<int>& jams) {
  return std::reduce(jams.begin(), jams.end(), 1.0, std::multiplies());
}

// Whether the innermost loop's range is not the same for all values of an outer loop.
bool BoundsFollow(const isl::map& values, unsigned outer) {
  const unsigned inner = values.range_tuple_dim() - 1;
  if (outer == inner) return false;
  isl_set* pair =
      isl_set_project_out(values.range().release(), isl_dim_set, outer + 1, inner - outer - 1);
  const isl::set pairs = isl::manage(isl_set_project_out(pair, isl_dim_set, 0, outer));
  return isl_set_is_box(pairs.get()) == isl_bool_false;
}

}  // namespace

LoopShape::Stride LoopShape::StrideOf(const Access& access, const std::vector<int64_t>& step) {
  Stride stride = Stride::kNone;
  for (const Subscript& subscript : access.subscripts) {
    if (!subscript.value || step.empty()) return Stride::kOther;
    const Polynomial change = subscript.value->With([&](const std::string& name) {
      return Polynomial::Of(name) + (IsCounter(name) ? step[std::stoul(name.substr(1))] : 0);
    }) - *subscript.value;
    if (change == 0) continue;
    if (&subscript != &access.subscripts.back() || (change != 1 && change != -1))
      return Stride::kOther;
    stride = Stride::kUnit;
  }
  return stride;
}

LoopShape::LoopShape(size_t statement, const Node& root, const Analysis& analysis) {
  const std::vector<const Node*> loops = LoopsAround(statement, root);
  for (const Node* loop : loops) names_.push_back(loop->name);
  fixed_.set_depth(loops.size());
  fixed_.set_is_skewed(std::ranges::any_of(loops, &Node::is_skewed));
  fixed_.set_is_tiled(
      std::ranges::any_of(loops, [](const Node* loop) { return loop->stride > 1; }));
  if (loops.size() > 1) fixed_.set_siblings(loops.rbegin()[1]->children.size());
  const int innermost = static_cast<int>(loops.size()) - 1;
  isl::union_map all_values = isl::union_map::empty(analysis.polyhedra().ctx());
  for (const Node& child : loops.back()->children) {
    if (!child.statement) continue;
    const isl::map values = ValuesOf(*child.statement, loops, analysis.polyhedra());
    all_values = all_values.unite(values);
    fixed_.set_statements(fixed_.statements() + 1);
    for (size_t level = fixed_.bounds_follow_size();
         level < std::min(loops.size(), kLevelsInFeatures); ++level)
      fixed_.add_bounds_follow(BoundsFollow(values, innermost - level));
    std::vector<std::vector<int64_t>> steps;
    for (int loop = 0; loop <= innermost; ++loop) steps.push_back(StepOf(values, loop));
    for (const Access& access : analysis.nest().statements[*child.statement].accesses) {
      auto stream = std::ranges::find_if(
          streams_, [&](const Stream& other) { return other.access->text == access.text; });
      if (stream == streams_.end()) {
        stream = streams_.insert(stream, {&access, false, false, {}});
        for (const std::vector<int64_t>& step : steps)
          stream->strides.push_back(StrideOf(access, step));
      }
      (access.writes ? stream->is_written : stream->is_read) = true;
    }
  }
  const std::string outer = innermost == 0 ? "" : Counters(innermost) + ", ";
  const isl::union_map in_one_run(analysis.polyhedra().ctx(),
                                  fmt::format("{{ [{0}a] -> [{0}b] : a < b }}", outer));
  carries_dependence_ = std::ranges::any_of(analysis.dependences(), [&](const Dependence& each) {
    return !isl::union_map(each.pairs)
                .apply_domain(all_values)
                .apply_range(all_values)
                .intersect(in_one_run)
                .is_empty();
  });
}

bool LoopShape::StreamsRows() const {
  return names_.size() > 1 && std::ranges::any_of(streams_, [](const Stream& stream) {
           return stream.is_read && stream.strides.back() == Stride::kUnit &&
                  std::count(stream.strides.begin(), stream.strides.end() - 1, Stride::kOther) ==
                      std::ssize(stream.strides) - 1;
         });
}

v1::Focus::Strides LoopShape::StridesAlong(size_t loop, bool of_writes) const {
  const auto count = [&](Stride stride) {
    return std::ranges::count_if(streams_, [&](const Stream& stream) {
      return (of_writes ? stream.is_written : stream.is_read) && stream.strides[loop] == stride;
    });
  };
  v1::Focus::Strides strides;
  strides.set_invariant(count(Stride::kNone));
  strides.set_unit(count(Stride::kUnit));
  strides.set_other(count(Stride::kOther));
  return strides;
}

double LoopShape::CopiesAlong(const Stream& stream, Stride stride, const std::vector<int>& jams) {
  double copies = 1;
  for (size_t loop = 0; loop + 1 < jams.size(); ++loop)
    copies *= stream.strides[loop] == stride ? jams[loop] : 1;
  return copies;
}

double LoopShape::Chains(const std::vector<int>& jams) const {
  const double copies = CopiesOf(jams);
  double chains = copies;
  for (const Stream& stream : streams_) {
    // Copies that add to one element wait for each other.
    if (stream.is_written && !stream.access->subscripts.empty() &&
        stream.strides.back() == Stride::kNone)
      chains = std::min(chains, copies / CopiesAlong(stream, Stride::kNone, jams));
  }
  return chains;
}

double LoopShape::Cycles(const std::vector<int>& jams) const {
  const double lanes = carries_dependence_ ? 1 : kLanes;
  double cycles = kCopyCycles * CopiesOf(jams) + kOperationCycles / lanes;
  for (const Stream& stream : streams_) {
    const double shared_by = CopiesAlong(stream, Stride::kNone, jams);
    const double own = (stream.is_read ? kLoadCycles : 0) + (stream.is_written ? kStoreCycles : 0);
    if (stream.strides.back() == Stride::kUnit) cycles += own / lanes / shared_by;
    if (stream.strides.back() == Stride::kOther)
      cycles += (own + kNewLineCycles * (stream.is_written ? 2 : 1) /
                           CopiesAlong(stream, Stride::kUnit, jams)) /
                shared_by;
  }
  return cycles + (carries_dependence_ ? kLatencyCycles / Chains(jams) : 0);
}

v1::LoopShapeFeatures LoopShape::Features(const std::vector<int>& jams) const {
  v1::LoopShapeFeatures features = fixed_;
  features.set_carries_dependence(carries_dependence_);
  features.set_chains(Chains(jams));
  features.set_guessed_cycles(Cycles(jams));
  for (size_t level = 0; level < std::min(names_.size(), kLevelsInFeatures); ++level) {
    const size_t loop = names_.size() - 1 - level;
    *features.add_reads() = StridesAlong(loop, /*of_writes=*/false);
    *features.add_writes() = StridesAlong(loop, /*of_writes=*/true);
    features.add_jams(jams[loop]);
  }
  std::set<int> arrays;
  for (const Stream& stream : streams_) {
    if (stream.access->subscripts.empty()) continue;
    arrays.insert(stream.access->array);
    features.set_references(features.references() + 1);
    if (stream.is_read && stream.is_written) features.set_updates(features.updates() + 1);
    if (!stream.access->is_certain)
      features.set_conditional_references(features.conditional_references() + 1);
    const double accesses =
        (stream.is_read && stream.is_written ? 2 : 1) / CopiesAlong(stream, Stride::kNone, jams);
    if (stream.strides.back() == Stride::kUnit)
      features.set_unit_accesses(features.unit_accesses() + accesses);
    if (stream.strides.back() == Stride::kOther)
      features.set_strided_accesses(features.strided_accesses() + accesses);
  }
  features.set_arrays(arrays.size());
  return features;
}

}  // namespace simdgym::nests
