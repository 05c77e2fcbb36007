#include "nests/polyhedra.h"

#include <fmt/format.h>
#include <isl/ast_build.h>
#include <isl/options.h>

namespace simdgym::nests {
namespace {

// A few seconds' work. It counts operations, so it ends at the same point on any machine.
constexpr double kMaxOperations = 3'000'000;

std::string Listed(size_t count, std::string (*name)(size_t)) {
  std::string list;
  for (size_t i = 0; i < count; ++i) list += (i > 0 ? ", " : "") + name(i);
  return list;
}

}  // namespace

std::string Counters(size_t depth) { return Listed(depth, CounterName); }

Polyhedra::Polyhedra(const Nest& nest)
    : nest_(nest),
      ctx_(isl_ctx_alloc(), isl_ctx_free),
      parameters_(nest.parameters.empty()
                      ? ""
                      : fmt::format("[{}] -> ", Listed(nest.parameters.size(), ParameterName))) {
  isl_options_set_on_error(ctx_.get(), ISL_ON_ERROR_CONTINUE);
  RenewWork();
  // A tile's loop then counts in the elements' own units.
  isl_options_set_ast_build_scale_strides(ctx_.get(), 0);
  isl_options_set_ast_build_detect_min_max(ctx_.get(), 1);

  given_ = Parameters("true");
  for (size_t i = 0; i < nest.parameters.size(); ++i) {
    if (const auto most = nest.parameters[i].most)
      given_ = given_.intersect(
          Parameters(fmt::format("{} <= {} <= {}", -*most - 1, ParameterName(i), *most)));
    if (nest.parameters[i].is_unsigned)
      given_ = given_.intersect(Parameters(ParameterName(i) + " >= 0"));
  }
  for (const Loop& loop : nest.loops) {
    const isl::set before = runs_.empty() ? given_ : runs_.back();
    const isl::set both = before.subtract(Where(loop.domain, "false")).coalesce();
    runs_.push_back(loop.is_conditional || both.is_empty() ? before : both);
  }
  for (size_t i = 0; i < nest.statements.size(); ++i) {
    const isl::set instances(
        ctx(), WithParameters(
                   fmt::format("{{ {} : {} }}", Instance(i), nest.statements[i].domain.condition)));
    instances_.push_back(instances.intersect_params(context()).coalesce());
  }
}

void Polyhedra::RenewWork(double share) const {
  isl_ctx_set_max_operations(ctx_.get(), static_cast<uint64_t>(kMaxOperations * share));
  isl_ctx_reset_operations(ctx_.get());
}

bool Polyhedra::HasRunOutOfWork() const {
  isl_val* probe = isl_val_zero(ctx_.get());
  const bool has_run_out = probe == nullptr;
  isl_val_free(probe);
  return has_run_out;
}

isl::set Polyhedra::WithinLimits() const {
  std::string condition = "true";
  for (size_t i = 0; i < nest_.parameters.size(); ++i) {
    if (!nest_.parameters[i].is_extent)
      condition += fmt::format(" and -{0} <= {1} <= {0}", kMaxParameter, ParameterName(i));
  }
  return Parameters(condition);
}

isl::set Polyhedra::Parameters(const std::string& condition) const {
  return isl::set(ctx(), WithParameters(fmt::format("{{ : {} }}", condition)));
}

isl::set Polyhedra::Where(const Domain& domain, const std::string& condition) const {
  const std::string broken = fmt::format("{{ [{}] : {} and not ({}) }}", Counters(domain.depth),
                                         domain.condition, condition);
  return isl::set(ctx(), WithParameters(broken)).params().complement();
}

isl::set Polyhedra::ValuesOf(const Polynomial& value, const Domain& domain) const {
  const std::string map = fmt::format("{{ [{}] -> [{}] : {} }}", Counters(domain.depth),
                                      value.Text(), domain.condition);
  return isl::map(ctx(), WithParameters(map)).range().intersect_params(context());
}

std::string Polyhedra::Instance(size_t statement) const {
  return fmt::format("S{}[{}]", statement, Counters(nest_.statements[statement].domain.depth));
}

isl::map Polyhedra::Map(size_t statement, const std::string& target) const {
  return isl::map(ctx(), WithParameters(fmt::format("{{ {} -> {} }}", Instance(statement), target)))
      .intersect_domain(instances_[statement]);
}

}  // namespace simdgym::nests
