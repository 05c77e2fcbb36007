// Writes a nest's own statements for other values of its counters, and names new variables.
#pragma once

#include "nests/c_expressions.h"
#include "nests/registers.h"

namespace simdgym::nests {

/// The names that are in use at one place in the new loops.
class Names {
 public:
  /// `identifiers` are those of the translation unit. Both must outlive it.
  Names(const Nest& nest, const std::set<std::string>& identifiers)
      : identifiers_(identifiers), taken_(nest.kept_names) {}

  /// `wanted`, or that with a number. A name that is the user's own for this variable may be used
  /// again.
  std::string Take(const std::string& wanted, bool is_users = false);
  /// The same, but always with a number, from 0.
  std::string TakeNumbered(const std::string& stem);
  void Release(const std::string& name) { taken_.erase(name); }

 private:
  const std::set<std::string>& identifiers_;
  std::set<std::string> taken_;
};

struct StatementWriter {
  /// Of some of the statement's pieces.
  std::string Text(std::span<const Piece> pieces) const;
  /// Of all of them. `registers` has the variables that stand for accesses, by position.
  std::string Text(const std::map<size_t, std::string>& registers) const;

  const Nest& nest;
  CExpressions& expressions;
  const Copy& copy;
  /// By array: what stands for a temporary.
  std::map<size_t, std::string> temporaries = {};
};

}  // namespace simdgym::nests
