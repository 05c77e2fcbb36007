// A loop nest as plain data, with nothing of Clang or isl in it.
//
// Polynomials and conditions call the counters i0, i1 and so on, from the outside in, and the
// parameters p0, p1 and so on. A condition is a formula as isl reads it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "nests/polynomial.h"
#include "simdgym/v1/episode.pb.h"

namespace simdgym::nests {

inline constexpr size_t kMaxDepth = 8;
inline constexpr size_t kMaxStatements = 64;
inline constexpr size_t kMaxAccesses = 512;

inline std::string CounterName(size_t depth) { return "i" + std::to_string(depth); }
inline std::string ParameterName(size_t index) { return "p" + std::to_string(index); }
inline bool IsCounter(const std::string& name) { return name.starts_with('i'); }

/// An integer that the nest does not change. A macro is one too, so that the new loops are right
/// whatever it is defined as.
struct Parameter {
  /// A primary expression.
  std::string text;
  /// Its type is int, or narrower.
  bool fits_int = false;
  /// Of its type, if that is narrower than int.
  std::optional<int64_t> most = {};
  bool is_unsigned = false;
  /// The length of an array's rows.
  bool is_extent = false;
  /// How many loops had begun when the nest first read it. It may be invalid until they run.
  size_t loops_before = 0;
};

/// A variable, or all that the nest reaches through one pointer.
struct Array {
  enum Kind : uint8_t { kLocal, kScalar, kIndexed, kContainer };
  /// A local is a scalar whose address is never taken.
  Kind kind = kLocal;
  std::string text;
  /// Its place in the source, if it is a variable or a member of one. Two variables never overlap.
  std::optional<uint32_t> variable = {};
  bool is_restrict = false;
  /// It is a pointer that the function was given, and never changes.
  bool is_function_parameter = false;
  /// Its text follows another pointer, as `p->x` does.
  bool lies_behind_pointer = false;
  /// Some use lies under no condition. Otherwise a pointer to it may be null.
  bool is_always_used = false;
  bool is_written = false;
  /// It counts a loop, and no statement has an access to it.
  bool is_counter = false;
  /// A bound, a subscript or a pointer depends on it.
  bool must_stay = false;
  /// The kinds of value that the nest reads or writes there. Bytes count as both.
  bool has_floats = false;
  bool has_others = false;
  /// For a local whose value is not needed after the nest: its type as the source spells it.
  std::string temporary_type = {};
  /// For a local that is declared in the nest: how many loops lie around that.
  std::optional<size_t> declared_depth = {};
};

struct Subscript {
  /// Absent if it depends on data.
  std::optional<Polynomial> value;
  /// Of an inner dimension: the parameter for its length. A member's position has none.
  std::string extent = {};
};

struct Access {
  int array = 0;
  std::vector<Subscript> subscripts = {};
  bool writes = false;
  /// It lies under no condition on data.
  bool is_certain = true;
  /// In quotes, for messages.
  std::string text = {};
  int line = 0;
  /// Absent if a macro holds it. First its bytes in the file, and once its statement is read, its
  /// pieces there.
  std::optional<std::pair<size_t, size_t>> spelling = {};
  /// To declare a variable for its value.
  std::string type = {};
  /// What the counters must meet for it to happen, beyond its statement's domain.
  std::string condition = "true";
};

/// A part of a statement's text.
struct Piece {
  enum Kind : uint8_t { kText, kCounter, kLocal };
  Kind kind = kText;
  std::string text = {};
  /// The counter's depth, or the local's position among the arrays.
  size_t index = 0;
};

/// The values that the counters of `depth` loops take.
struct Domain {
  size_t depth = 0;
  std::string condition = "true";
};

struct Statement {
  std::span<const Piece> PiecesOf(const Access& access) const {
    const auto [begin, end] = access.spelling.value_or(std::pair(0, 0));
    return std::span(pieces).subspan(begin, end - begin);
  }

  int line;
  Domain domain;
  /// From the outside in.
  std::vector<size_t> loops;
  /// Its later lines are indented as if it began in the first column.
  std::vector<Piece> pieces = {};
  std::vector<Access> accesses = {};
};

struct Loop {
  std::string counter;
  /// As the source spells it.
  std::string type;
  bool is_int = false;
  bool is_declared_outside = false;
  /// An `if` in the nest decides whether it runs.
  bool is_conditional = false;
  Domain domain = {};
  bool counts_down = false;
  /// Set if its counter may be read after the nest: the value with which the loop ends.
  std::optional<Domain> exit = {};
  /// From the outside in.
  std::vector<size_t> loops_around = {};
};

/// C's arithmetic gives the model's value only if it lies in this range. Otherwise it wraps.
struct ValueRange {
  Domain domain;
  Polynomial value;
  int64_t least;
  /// Absent for 64 bits, which limited parameters cannot fill.
  std::optional<int64_t> most;
};

/// A loop or a statement. Transformations rearrange these.
struct Node {
  bool is_loop() const { return !statement.has_value(); }
  /// Iterations that run side by side are less than this far apart.
  int jammed_span() const { return jam > 1 ? jam * stride : 1; }

  std::optional<size_t> statement = {};
  std::string name = {};
  /// By statement: the loop's value in terms of that statement's counters. It always rises.
  std::map<size_t, std::string> values = {};
  /// From one value to the next. Only a loop over blocks has more than 1.
  int stride = 1;
  /// Its variable is that value, negated.
  bool counts_down = false;
  bool is_skewed = false;
  /// How many of its iterations run side by side in its innermost loops.
  int jam = 1;
  /// For an innermost loop. Without factors, the compiler chooses them.
  std::optional<v1::Factors> hints = {};
  std::vector<Node> children = {};
};

/// Where the nest stands in its file, and how the code around it is written.
struct Placement {
  size_t begin = 0;
  size_t end = 0;
  /// It starts with a `#pragma omp` that this build ignores.
  bool has_openmp = false;
  /// It is the whole body of an `if` or a loop, with no braces.
  bool is_bare = false;
  /// As in C89.
  bool declares_first = false;
};

struct Nest {
  std::string function;
  int line = 0;
  int depth = 0;
  /// Why it cannot be transformed. The fields below are complete only if this is empty.
  std::string reason = {};

  Placement placement = {};
  std::vector<Parameter> parameters = {};
  std::vector<Array> arrays = {};
  std::vector<Loop> loops = {};
  std::vector<Statement> statements = {};
  std::vector<ValueRange> value_ranges = {};
  /// No loop itself: its children are the outermost ones.
  Node root = {};
  /// The variables that its statements go on using by name, which no new one may hide.
  std::set<std::string> kept_names = {};
};

struct FileNests {
  std::string source;
  std::vector<Nest> nests;
  /// Every identifier of the translation unit, macros included.
  std::set<std::string> identifiers;
};

}  // namespace simdgym::nests
