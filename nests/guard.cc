#include "nests/guard.h"

#include <fmt/format.h>

#include <algorithm>

namespace simdgym::nests {
namespace {

using Texts = std::vector<std::string>;

class Guard {
 public:
  Guard(const Polyhedra& polyhedra, const Memory& memory, CExpressions& expressions)
      : polyhedra_(polyhedra),
        nest_(polyhedra.nest()),
        memory_(memory),
        expressions_(expressions) {}

  Texts Write() {
    std::vector<Texts> loops_run;
    isl::set known = polyhedra_.given();
    for (const isl::set& runs : polyhedra_.runs())
      loops_run.push_back(TestsFor(runs, std::exchange(known, runs)));
    for (size_t i = 0; i < nest_.parameters.size(); ++i) {
      if (!nest_.parameters[i].is_extent)
        known = known.intersect(polyhedra_.Parameters(
            fmt::format("-{0} <= {1} <= {0}", kMaxParameter, ParameterName(i))));
    }
    Texts last = TestsFor(memory_.assumed, known);
    for (const auto& [footprint, range] : memory_.products) {
      const auto [least, most] = ExtremesOf(footprint);
      if (!least.terms().empty())
        last.push_back(fmt::format("{} >= {}", expressions_.Text(least), range->least));
      last.push_back(fmt::format("{} <= {}", expressions_.Text(most), *range->most));
    }
    for (const auto& [first, second] : memory_.rivals) AddOverlapTests(first, second, last);

    // A parameter is read only once the loops around its first use are known to run.
    Texts tests;
    for (size_t loops = 0; loops <= nest_.loops.size(); ++loops) {
      for (size_t i = 0; i < nest_.parameters.size(); ++i) {
        if (nest_.parameters[i].loops_before == loops)
          AddLimits(i, loops < loops_run.size() ? loops_run[loops] : Texts(), tests);
      }
      for (const std::string& test : loops < loops_run.size() ? loops_run[loops] : last) {
        if (std::ranges::count(tests, test) == 0) tests.push_back(test);
      }
    }
    return tests;
  }

 private:
  Texts TestsFor(const isl::set& wanted, const isl::set& known) {
    const isl::ast_build build = isl::ast_build::from_context(known);
    return expressions_.Conjuncts(
        isl::manage(isl_ast_build_expr_from_set(build.get(), wanted.gist(known).release())));
  }

  void AddLimits(size_t index, const Texts& next_tests, Texts& tests) const {
    const Parameter& parameter = nest_.parameters[index];
    if (parameter.is_extent) return;
    // A cast to the counters' type could hide a negative number.
    const std::string positive = parameter.text + " > 0";
    if (!parameter.is_unsigned)
      tests.push_back(std::ranges::count(next_tests, positive) > 0
                          ? positive
                          : fmt::format("{} >= -{}", parameter.text, expressions_.limit()));
    tests.push_back(fmt::format("{} <= {}", parameter.text, expressions_.limit()));
  }

  std::pair<Polynomial, Polynomial> ExtremesOf(const Footprint& footprint) {
    const isl::ast_build build = isl::ast_build::from_context(polyhedra_.context());
    const auto value_of = [&](const isl::multi_pw_aff& extreme) {
      return expressions_.Value(
          build.expr_from(extreme.at(0).gist(polyhedra_.context()).coalesce()));
    };
    Polynomial least = expressions_.Value(footprint.offset);
    Polynomial most = least;
    for (const auto& [stride, values] : footprint.values_by_stride) {
      least =
          least + expressions_.Value(Polynomial(stride, 1)) * value_of(values.min_multi_pw_aff());
      most = most + expressions_.Value(Polynomial(stride, 1)) * value_of(values.max_multi_pw_aff());
    }
    return {least, most};
  }

  // As integers, since pointers into different objects cannot be compared.
  std::vector<std::pair<std::string, std::string>> AddressesOf(int position) {
    const Array& array = nest_.arrays[position];
    if (array.kind == Array::kScalar)
      return {
          {"(unsigned long)&" + array.text, fmt::format("(unsigned long)(&{} + 1)", array.text)}};
    if (array.kind == Array::kContainer)
      return {{fmt::format("(unsigned long){}.data()", array.text),
               fmt::format("(unsigned long)({0}.data() + {0}.size())", array.text)}};
    const auto address = [&](const Polynomial& index) {
      const std::string text = expressions_.Text(index);
      if (index.terms().empty()) return "(unsigned long)" + array.text;
      return fmt::format(
          "(unsigned long)({} + {})", array.text,
          index.terms().size() > 1 || text.starts_with('-') ? "(" + text + ")" : text);
    };
    std::vector<std::pair<std::string, std::string>> ranges;
    for (const Footprint& footprint : memory_.footprints.at(position)) {
      const auto [least, most] = ExtremesOf(footprint);
      ranges.emplace_back(address(least), address(most + 1));
    }
    return ranges;
  }

  void AddOverlapTests(int first, int second, Texts& tests) {
    for (const auto& [first_begin, first_end] : AddressesOf(first)) {
      for (const auto& [second_begin, second_end] : AddressesOf(second)) {
        tests.push_back(fmt::format("({} <= {} || {} <= {})", first_end, second_begin, second_end,
                                    first_begin));
      }
    }
  }

  const Polyhedra& polyhedra_;
  const Nest& nest_;
  const Memory& memory_;
  CExpressions& expressions_;
};

}  // namespace

std::vector<std::string> GuardOf(const Polyhedra& polyhedra, const Memory& memory,
                                 CExpressions& expressions) {
  return Guard(polyhedra, memory, expressions).Write();
}

}  // namespace simdgym::nests
