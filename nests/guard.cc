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
    Texts last =
        TestsFor(memory_.assumed, polyhedra_.context().intersect(polyhedra_.WithinLimits()));
    for (const auto& [footprint, range] : memory_.products) {
      const auto [least, most] = ExtremesOf(footprint);
      if (!least.terms().empty())
        last.push_back(fmt::format("{} >= {}", expressions_.Text(least), range->least));
      last.push_back(fmt::format("{} <= {}", expressions_.Text(most), *range->most));
    }
    for (const auto& [first, second] : memory_.rivals) AddOverlapTests(first, second, last);

    // A parameter is read only once the loops around its first use are known to run.
    Texts tests;
    isl::set known = polyhedra_.given();
    const auto require = [&](const isl::set& wanted) {
      std::ranges::copy(TestsFor(wanted, known), std::back_inserter(tests));
      known = known.intersect(wanted);
    };
    for (size_t i = 0; i < nest_.parameters.size(); ++i) {
      const Parameter& parameter = nest_.parameters[i];
      if (parameter.is_extent) continue;
      if (parameter.loops_before > 0) require(polyhedra_.runs()[parameter.loops_before - 1]);
      // With no cast to the counters' type, which could hide a number that is too large.
      const isl::aff value(polyhedra_.ctx(), polyhedra_.WithParameters(
                                                 fmt::format("{{ [({})] }}", ParameterName(i))));
      const isl::val least = polyhedra_.context().min_val(value);
      const int64_t lowest =
          least.is_int() ? std::max(least.num_si(), -expressions_.limit()) : -expressions_.limit();
      // Compilers warn of a test that the type decides.
      const int64_t most = parameter.most.value_or(INT32_MAX);
      if (lowest > (parameter.is_unsigned ? 0 : -most - 1))
        tests.push_back(fmt::format("{} >= {}", parameter.text, lowest));
      if (expressions_.limit() < most)
        tests.push_back(fmt::format("{} <= {}", parameter.text, expressions_.limit()));
      known =
          known.intersect(polyhedra_.Parameters(fmt::format("{} >= {}", ParameterName(i), lowest)));
    }
    require(polyhedra_.context());
    for (const std::string& test : last) {
      if (std::ranges::count(tests, test) == 0) tests.push_back(test);
    }
    return tests;
  }

 private:
  Texts TestsFor(const isl::set& wanted, const isl::set& known) {
    const isl::ast_build build = isl::ast_build::from_context(known);
    return expressions_.Conjuncts(
        isl::manage(isl_ast_build_expr_from_set(build.get(), wanted.gist(known).release())));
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
      // Nothing may be added to a null pointer.
      if (!array.is_always_used)
        return fmt::format("(unsigned long){0} + (unsigned long)({1}) * sizeof *{0}", array.text,
                           text);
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
