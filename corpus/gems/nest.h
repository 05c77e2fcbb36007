// A generated kernel before it is text: depth - 1 outer loops around a row of innermost loops.
// Levels count from the outermost loop, so the innermost loops are all at level depth - 1.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace simdgym::gems {

inline constexpr int kMaxDepth = 3;

struct Type {
  std::string_view element;
  /// What a statement of this type computes in. Unsigned, so that integers wrap.
  std::string_view arithmetic;
  int64_t bytes;
  bool is_float;
};

struct Array {
  const Type* type = nullptr;
  /// The one innermost loop that uses it.
  int loop = 0;
  /// The levels that index it, from the most significant to the least.
  std::vector<int> axes;
  /// The least step, in elements, of any level but the nest's revisiting ones.
  int64_t stride = 1;
  /// The largest offset of a reference.
  int halo = 0;
  /// Whether the innermost loop walks it backwards.
  bool reversed = false;
  bool written = false;
};

/// The element that the innermost loop reaches `offset` iterations later.
struct Reference {
  int array = 0;
  int offset = 0;
};

struct Operation {
  char symbol;
  /// An index into the statement's inputs, or negative for `constant`.
  int input = -1;
  /// In sixteenths, if the statement's type is a float.
  int constant = 0;
};

/// Applies its operations to its first input in turn, and puts the result somewhere.
struct Statement {
  enum class Kind : uint8_t { kAssign, kUpdate, kRecurrence, kSum, kMaximum };
  enum class Guard : uint8_t { kNone, kIf, kSelect };

  bool IsReduction() const { return kind == Kind::kSum || kind == Kind::kMaximum; }

  Kind kind = Kind::kAssign;
  Guard guard = Guard::kNone;
  const Type* type = nullptr;
  /// Never a written array, so values cannot feed back through a product and overflow.
  std::vector<Reference> inputs;
  std::vector<Operation> operations;
  /// Unused by a reduction.
  Reference target;
  /// The element of the target's array that a recurrence adds to.
  Reference carried;
};

struct InnermostLoop {
  int64_t trips = 0;
  std::vector<Statement> statements;
};

/// Where an array's elements lie. Both are in elements.
struct Layout {
  /// By level: how far one iteration moves. Zero for a level that does not index the array.
  std::array<int64_t, kMaxDepth> pitches = {};
  int64_t size = 0;
};

struct Nest {
  int inner_level() const { return depth - 1; }

  /// How many positions along `level` the references to `array` reach.
  int64_t Reach(const Array& array, int level) const {
    return level == inner_level() ? loops[array.loop].trips + array.halo : outer_trips[level];
  }

  /// Row-major. Each pitch is a multiple of the next, so that the array can have dimensions.
  Layout LayoutOf(const Array& array) const {
    Layout layout = {.size = 1};
    int64_t pitch = 1;
    for (auto level = array.axes.rbegin(); level != array.axes.rend(); ++level) {
      const bool pad = *level >= revisiting_levels && layout.size < array.stride;
      pitch = pad ? (array.stride + pitch - 1) / pitch * pitch : layout.size;
      layout.pitches[*level] = pitch;
      layout.size = pitch * Reach(array, *level);
    }
    return layout;
  }

  int depth = 1;
  /// The most that an array has. One with more axes folds the first ones into one subscript.
  int dimensions = 1;
  /// The size class, from 0 for S.
  int size = 0;
  int statement_count = 0;
  /// In a memory-bound nest, so many outermost loops come back to the same lines, too late.
  int revisiting_levels = 0;
  std::array<int64_t, kMaxDepth - 1> outer_trips = {1, 1};
  std::vector<InnermostLoop> loops;
  std::vector<Array> arrays;
};

}  // namespace simdgym::gems
