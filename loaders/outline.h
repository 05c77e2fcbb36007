// What a source seems to hold, from its tokens alone: no header is read and no macro expanded. That
// takes microseconds, where compiling takes tens of milliseconds.
#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace simdgym {

struct Outline {
  struct Function {
    /// With its namespaces and classes.
    std::string name;
    bool is_static = false;
    bool is_noinline = false;
    /// It lies inside an #if, and so may not exist.
    bool is_conditional = false;
    bool has_loop = false;
    /// It holds `#pragma scop`, with which benchmarks mark their loops.
    bool has_scop = false;
  };

  const Function* Find(std::string_view name) const;

  /// The definitions.
  std::vector<Function> functions;
  std::vector<std::string> includes;
  std::unordered_set<std::string> identifiers;
  /// Those outside the bodies of functions, among which is all that the source defines.
  std::unordered_set<std::string> outer_names;
  /// Those that a parenthesis follows.
  std::unordered_set<std::string> calls;
  /// Such as "a.b" and "a.b->c".
  std::unordered_set<std::string> member_accesses;
};

Outline OutlineOf(const std::string& source);

}  // namespace simdgym
