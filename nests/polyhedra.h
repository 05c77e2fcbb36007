// A nest's iterations as isl's sets. Every isl object must end before its Polyhedra does.
#pragma once

#include <isl/cpp.h>

#include <memory>

#include "nests/model.h"

namespace simdgym::nests {

/// The new loops run only for parameters up to this size, or up to a smaller one.
inline constexpr int64_t kMaxParameter = int64_t{1} << 28;

/// Any call of isl throws isl::exception once it has done too much work.
class Polyhedra {
 public:
  explicit Polyhedra(const Nest& nest);

  const Nest& nest() const { return nest_; }
  isl::ctx ctx() const { return ctx_.get(); }
  bool HasRunOutOfWork() const;
  /// Allows this share of the limit from now on.
  void RenewWork(double share = 1) const;

  /// What the parameters' types say.
  const isl::set& given() const { return given_; }
  /// By loop: the parameters for which it and those before it run at all.
  const std::vector<isl::set>& runs() const { return runs_; }
  /// The last of those. Only there do the new loops stand in for the old.
  const isl::set& context() const { return runs_.back(); }

  /// The parameters up to kMaxParameter.
  isl::set WithinLimits() const;

  /// Puts the parameters before isl's text for a set or a map.
  std::string WithParameters(const std::string& text) const { return parameters_ + text; }
  isl::set Parameters(const std::string& condition) const;
  /// The parameters for which the condition holds in all of the domain.
  isl::set Where(const Domain& domain, const std::string& condition) const;
  /// The values that an affine function takes.
  isl::set ValuesOf(const Polynomial& value, const Domain& domain) const;

  /// "S2[i0, i1]".
  std::string Instance(size_t statement) const;
  const isl::set& InstancesOf(size_t statement) const { return instances_[statement]; }
  /// From the statement's instances to `target`, which is written in its counters.
  isl::map Map(size_t statement, const std::string& target) const;

 private:
  const Nest& nest_;
  const std::unique_ptr<isl_ctx, decltype(&isl_ctx_free)> ctx_;
  std::string parameters_;
  isl::set given_;
  std::vector<isl::set> runs_;
  std::vector<isl::set> instances_;
};

/// The statement of an instance's name, such as "S2".
inline size_t StatementNamed(const isl::id& id) { return std::stoul(id.name().substr(1)); }

/// "i0, i1".
std::string Counters(size_t depth);

}  // namespace simdgym::nests
