#include "nests/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace simdgym::nests {
namespace {

// A subscript as a sum of affine values times strides, and what fits no stride.
struct Strided {
  std::map<Monomial, Polynomial> by_stride;
  Polynomial offset;
};

// Returns false for a product of counters.
bool AddStrides(const Polynomial& subscript, std::set<Monomial>& strides) {
  strides.emplace();
  for (const auto& [monomial, coefficient] : subscript.terms()) {
    // Counters sort before parameters.
    const auto counters = std::ranges::count_if(monomial, IsCounter);
    if (counters > 1) return false;
    if (counters == 1) strides.emplace(monomial.begin() + 1, monomial.end());
  }
  return true;
}

Strided ByStride(const Polynomial& subscript, const std::set<Monomial>& strides) {
  Strided strided;
  for (const Monomial& stride : strides) strided.by_stride[stride] = 0;
  for (const auto& [monomial, coefficient] : subscript.terms()) {
    const Monomial* best = nullptr;
    for (const Monomial& stride : strides) {
      const bool fits =
          std::ranges::includes(monomial, stride) && monomial.size() <= stride.size() + 1;
      if (fits && (best == nullptr || stride.size() > best->size())) best = &stride;
    }
    Monomial rest;
    std::ranges::set_difference(monomial, best == nullptr ? Monomial() : *best,
                                std::back_inserter(rest));
    Polynomial& sum = best == nullptr ? strided.offset : strided.by_stride[*best];
    sum = sum + Polynomial(rest, coefficient);
  }
  return strided;
}

struct Use {
  size_t statement;
  const Access* access;
};

class Analyzer {
 public:
  explicit Analyzer(const Polyhedra& polyhedra) : polyhedra_(polyhedra), nest_(polyhedra.nest()) {
    memory_.assumed = polyhedra.context().intersect(polyhedra.WithinLimits());
  }

  Memory Run() {
    for (const ValueRange& range : nest_.value_ranges) AssumeRange(range);
    std::map<int, std::vector<Use>> uses;
    for (size_t statement = 0; statement < nest_.statements.size(); ++statement) {
      if (polyhedra_.InstancesOf(statement).is_empty()) continue;
      for (const Access& access : nest_.statements[statement].accesses)
        uses[access.array].push_back({statement, &access});
    }
    for (const auto& [array, its_uses] : uses) AddArray(array, its_uses);
    if (uses.empty()) memory_.reason = "the nest does nothing";
    for (int first = 0; first < std::ssize(nest_.arrays); ++first) {
      for (int second = 0; second < first; ++second) {
        const auto is_used = [&](int array) {
          return uses.contains(array) || nest_.arrays[array].must_stay ||
                 nest_.arrays[array].is_counter;
        };
        if (is_used(first) && is_used(second)) AddRivals(second, first);
      }
    }
    return std::move(memory_);
  }

 private:
  Domain DomainOf(const Use& use) const {
    const Domain& domain = nest_.statements[use.statement].domain;
    return {domain.depth, domain.condition + " and " + use.access->condition};
  }

  // Returns false, and assumes nothing, if it could never hold.
  bool Assume(const isl::set& parameters) {
    const isl::set both = memory_.assumed.intersect(parameters).coalesce();
    if (!both.is_empty()) memory_.assumed = both;
    return !both.is_empty();
  }

  bool AssumeInRow(const Polynomial& subscript, const Polynomial& extent, const Use& use) {
    const isl::set in_row = polyhedra_.Where(
        DomainOf(use), fmt::format("0 <= {} < {}", subscript.Text(), extent.Text()));
    // What holds only for the smallest sizes would keep the new loops from ever running.
    constexpr int kSmall = 8;
    for (size_t i = 0; i < nest_.parameters.size(); ++i) {
      const isl::set large = memory_.assumed.intersect(
          polyhedra_.Parameters(fmt::format("{} > {}", ParameterName(i), kSmall)));
      if (!large.is_empty() && large.is_disjoint(in_row)) return false;
    }
    return Assume(in_row);
  }

  void AssumeRange(const ValueRange& range) {
    if (range.value.Degree() > 1) {
      // It can only be a subscript, where 64 bits wrap just as addresses do.
      const std::optional<Footprint> footprint =
          range.most ? FootprintOf(range.value, range.domain) : std::nullopt;
      if (footprint) memory_.products.emplace_back(*footprint, &range);
      if (!footprint && range.most)
        memory_.reason = "a product of counters may leave the range of its type";
      return;
    }
    const std::string most = range.most ? fmt::format(" <= {}", *range.most) : "";
    if (!Assume(polyhedra_.Where(
            range.domain, fmt::format("{} <= {}{}", range.least, range.value.Text(), most)))) {
      memory_.reason = "a counter, a bound or a subscript leaves the range of its type";
    }
  }

  std::optional<Footprint> FootprintOf(const Polynomial& subscript, const Domain& domain) {
    std::set<Monomial> strides;
    if (!AddStrides(subscript, strides)) return std::nullopt;
    const Strided strided = ByStride(subscript, strides);
    Footprint footprint{strided.offset, {}};
    for (const auto& [stride, value] : strided.by_stride) {
      const auto assume_positive = [&](const std::string& factor) {
        return Assume(polyhedra_.Parameters(factor + " >= 0"));
      };
      footprint.values_by_stride[stride] = polyhedra_.ValuesOf(value, domain);
      if (!std::ranges::all_of(stride, assume_positive) ||
          footprint.values_by_stride[stride].is_empty())
        return std::nullopt;
    }
    return footprint;
  }

  // Returns false if the access may lie anywhere.
  bool AddFootprint(const Use& use, std::vector<Footprint>& footprints) {
    const std::vector<Subscript>& subscripts = use.access->subscripts;
    for (const Subscript& subscript : subscripts) {
      if (!subscript.value) return false;
      const bool is_inner = !subscript.extent.empty();
      if (is_inner && (subscript.value->Degree() > 1 ||
                       !AssumeInRow(*subscript.value, Polynomial::Of(subscript.extent), use)))
        return false;
      // A pointer to a member may not move.
      if (!is_inner && &subscript != subscripts.data() && subscript.value->Degree() > 0)
        return false;
    }
    const std::optional<Footprint> own =
        FootprintOf(subscripts.empty() ? 0 : *subscripts[0].value, DomainOf(use));
    if (!own) return false;
    const auto alike = std::ranges::find_if(footprints, [&](const Footprint& other) {
      const auto stride = [](const auto& entry) { return entry.first; };
      return other.offset == own->offset &&
             std::ranges::equal(other.values_by_stride, own->values_by_stride, {}, stride, stride);
    });
    if (alike == footprints.end()) {
      footprints.push_back(*own);
      return true;
    }
    for (auto& [stride, values] : alike->values_by_stride)
      values = values.unite(own->values_by_stride.at(stride)).coalesce();
    return true;
  }

  // Splits subscripts such as i * n + j into a row and a column, if all the uses agree on the rows.
  std::optional<std::vector<std::vector<Polynomial>>> SplitIntoRows(const std::vector<Use>& uses) {
    std::set<Monomial> strides;
    const auto first_of = [](const Use& use) {
      return use.access->subscripts.empty() ? 0 : *use.access->subscripts[0].value;
    };
    for (const Use& use : uses) AddStrides(first_of(use), strides);
    std::vector<Monomial> rising(strides.begin(), strides.end());
    std::ranges::sort(rising, {}, &Monomial::size);
    std::vector<std::vector<Polynomial>> rows;
    int64_t scale = 0;
    for (const Use& use : uses) {
      Strided strided = ByStride(first_of(use), strides);
      if (strided.offset != ByStride(first_of(uses[0]), strides).offset) return std::nullopt;
      std::vector<Polynomial>& levels = rows.emplace_back();
      for (const Monomial& stride : rising) {
        levels.push_back(strided.by_stride[stride]);
        for (const auto& term : levels.back().terms())
          scale = stride.empty() ? scale : std::gcd(scale, term.second);
      }
    }
    for (size_t level = 0; level + 1 < rising.size(); ++level) {
      Monomial length;
      std::ranges::set_difference(rising[level + 1], rising[level], std::back_inserter(length));
      if (length.size() != 1 || rising[level + 1].size() != level + 1) return std::nullopt;
      // In (i * n + j) * 3 + c a row has 3 * n elements, and the row's number is left at 3 * i.
      const Polynomial extent(length, scale);
      for (size_t i = 0; i < uses.size(); ++i) {
        if (!FitIntoRow(rows[i][level], rows[i][level + 1], extent, scale, uses[i]))
          return std::nullopt;
      }
    }
    return rows;
  }

  // In i * n + n - 1 - j, the second n belongs to the column.
  bool FitIntoRow(Polynomial& column, Polynomial& row, const Polynomial& extent, int64_t scale,
                  const Use& use) {
    for (const int64_t rows_moved : {0, 1, -1}) {
      if (!AssumeInRow(column + extent * rows_moved, extent, use)) continue;
      column = column + extent * rows_moved;
      row = row - rows_moved * scale;
      return true;
    }
    return false;
  }

  void AddArray(int array, const std::vector<Use>& uses) {
    std::vector<Footprint> footprints;
    std::vector<Use> known;
    std::ranges::copy_if(uses, std::back_inserter(known),
                         [&](const Use& use) { return AddFootprint(use, footprints); });
    if (known.size() == uses.size()) memory_.footprints[array] = std::move(footprints);
    if (!nest_.arrays[array].is_written) return;

    const auto rows = known.empty() ? std::nullopt : SplitIntoRows(known);
    size_t inner_count = 0;
    for (const Use& use : uses) inner_count = std::max(inner_count, use.access->subscripts.size());
    const size_t count = inner_count + (rows ? rows->front().size() : 0);
    for (const Use& use : uses) {
      const auto position = std::ranges::find(known, use.access, &Use::access) - known.begin();
      std::vector<std::string> element;
      if (rows && position < std::ssize(known)) {
        for (const Polynomial& level : (*rows)[position]) element.push_back(level.Text());
        for (size_t i = 1; i < use.access->subscripts.size(); ++i)
          element.push_back(use.access->subscripts[i].value->Text());
        element.resize(count, "0");
      }
      while (element.size() < count) element.push_back(fmt::format("any{}", element.size()));
      memory_.references.push_back(
          {use.statement, use.access,
           polyhedra_.Map(use.statement,
                          fmt::format("A{}[{}] : {}", array, fmt::join(element, ", "),
                                      use.access->condition))});
    }
  }

  void AddRivals(int first, int second) {
    const Array& a = nest_.arrays[first];
    const Array& b = nest_.arrays[second];
    const auto excludes = [](const Array& x, const Array& y) {
      return x.is_restrict && (y.is_function_parameter || y.variable);
    };
    if ((!a.is_written && !b.is_written) || a.kind == Array::kLocal || b.kind == Array::kLocal ||
        excludes(a, b) || excludes(b, a) ||
        (a.variable && b.variable && a.variable != b.variable)) {
      return;
    }
    const auto has_bounds = [&](int array) {
      const Array& each = nest_.arrays[array];
      return each.kind == Array::kIndexed ? memory_.footprints.contains(array)
                                          : each.is_always_used || !each.lies_behind_pointer;
    };
    // Types are trusted only for a lone value, or where no test is possible.
    const bool differ_in_type =
        (!a.has_floats && !b.has_others) || (!a.has_others && !b.has_floats);
    const bool can_test = has_bounds(first) && has_bounds(second);
    if (differ_in_type && (a.kind == Array::kScalar || b.kind == Array::kScalar || !can_test))
      return;
    memory_.rivals.emplace_back(first, second);
    if (const Array& unbounded = has_bounds(first) ? b : a;
        !can_test && unbounded.kind != Array::kIndexed) {
      memory_.reason =
          fmt::format("'{}' is read only under a condition, so it cannot be tested before the nest",
                      unbounded.text);
    } else if (!can_test) {
      memory_.reason = fmt::format(
          "a subscript of '{}' depends on data or leaves its row, so it cannot be tested whether "
          "it overlaps '{}'; `restrict` would settle that",
          has_bounds(first) ? b.text : a.text, has_bounds(first) ? a.text : b.text);
    }
  }

  const Polyhedra& polyhedra_;
  const Nest& nest_;
  Memory memory_;
};

}  // namespace

Memory MemoryOf(const Polyhedra& polyhedra) { return Analyzer(polyhedra).Run(); }

}  // namespace simdgym::nests
