// What a source holds, from its tokens alone. That takes microseconds, where compiling takes tens
// of milliseconds.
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
  bool has_conditions = false;
  /// It defines a macro that has parameters, or words that could make a function or a loop.
  bool has_macro_with_code = false;
  std::unordered_set<std::string> identifiers;
  /// Those outside the bodies of functions, among which is all that the source defines.
  std::unordered_set<std::string> outer_names;
  /// Those that a parenthesis follows.
  std::unordered_set<std::string> calls;
  /// Such as "a.b" and "a.b->c".
  std::unordered_set<std::string> member_accesses;
};

/// No header is read and no macro expanded, and every branch of an #if counts.
Outline OutlineOf(const std::string& source);

/// Takes the functions and the calls from the source's preprocessed tokens instead.
void ReadPreprocessed(const std::vector<std::string>& words, Outline& outline);

}  // namespace simdgym
