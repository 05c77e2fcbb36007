#include "corpus/gems/draw.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "corpus/gems/random.h"
#include "corpus/gems/reuse.h"
#include "corpus/gems/trips.h"

namespace simdgym::gems {
namespace {

using Kind = Statement::Kind;
using Guard = Statement::Guard;

// In the order of kTypeWords.
enum TypeIndex : uint8_t { kUint8, kInt16, kInt32, kInt64, kFloat, kDouble, kMixed };
constexpr Type kTypes[] = {
    {"unsigned char", "unsigned", 1, false},
    {"short", "unsigned", 2, false},
    {"int", "unsigned", 4, false},
    {"long long", "unsigned long long", 8, false},
    {"float", "float", 4, true},
    {"double", "double", 8, true},
};

class Drawing {
 public:
  // A `plain` nest has as little data as the options allow.
  Drawing(const Options& options, Random random, bool plain)
      : options_(options), random_(random), plain_(plain) {}

  Nest Draw() && {
    memory_bound_ = kBounds[options_.bound.value_or(random_.Between(0, 1))] == "memory";
    nest_.depth = options_.depth.value_or(random_.Between(options_.dimensions.value_or(1), 3));
    nest_.dimensions = options_.dimensions.value_or(random_.Between(1, nest_.depth));
    nest_.size = options_.size.value_or(random_.Between(0, 3));
    type_ = options_.type.value_or(random_.Among(
        {kUint8, kInt16, kInt32, kInt32, kInt64, kFloat, kFloat, kDouble, kMixed, kMixed, kMixed}));
    if (memory_bound_) nest_.revisiting_levels = random_.Between(0, nest_.inner_level());
    DrawLoops();
    DrawTrips(nest_, {memory_bound_, options_.cache, options_.line, plain_}, random_);
    return std::move(nest_);
  }

 private:
  // A fixed count, or else each of `candidates` with a chance of one in four.
  int DrawCount(std::optional<int> fixed, int candidates) {
    int count = 0;
    for (int i = 0; i < candidates; i++) count += random_.OneIn(4) ? 1 : 0;
    return fixed.value_or(count);
  }

  // Whether the next of `left` candidates is among the `wanted` that remain to be picked.
  bool Pick(int& wanted, int left) {
    if (random_.Between(1, left) > wanted) return false;
    wanted--;
    return true;
  }

  void DrawLoops() {
    const int carriers = options_.distance.value_or(0) != 0 ? 1 : 0;
    const int least =
        std::max(options_.reductions.value_or(0) + carriers, options_.conditionals.value_or(0));
    const int count =
        options_.statements.value_or(std::max(least, random_.Among({1, 1, 2, 2, 3, 4, 5, 6})));
    nest_.statement_count = count;
    int reductions = DrawCount(options_.reductions, count - carriers);
    int conditionals = DrawCount(options_.conditionals, count);
    int breaks = plain_ ? 0 : random_.Between(0, std::min(count - 1, 2));

    int distance = 0;
    for (int left = count; left > 0; left--) {
      if (left == count || Pick(breaks, left)) {
        nest_.loops.emplace_back();
        distance = options_.distance.value_or(
            random_.OneIn(4) ? random_.Among({-4, -1, 1, 2, 3, 4, 8, 8, 16, 32}) : 0);
      }
      Statement statement;
      statement.type = DrawType(/*allow_float=*/true);
      if (Pick(conditionals, left)) statement.guard = random_.Among({Guard::kIf, Guard::kSelect});
      DrawInputs(statement);
      DrawOperations(statement);
      if (Pick(reductions, left)) {
        // Without fast-math no pragma vectorizes a maximum of floats.
        statement.kind =
            !statement.type->is_float && random_.OneIn(3) ? Kind::kMaximum : Kind::kSum;
      } else {
        DrawTarget(statement, std::exchange(distance, 0));
      }
      nest_.loops.back().statements.push_back(std::move(statement));
    }
  }

  const Type* DrawType(bool allow_float) {
    if (type_ != kMixed) return &kTypes[type_];
    return &kTypes[random_.Between(kUint8, allow_float ? kDouble : kInt64)];
  }

  std::vector<int> DrawAxes(bool may_be_invariant) {
    // The first array has all the dimensions. Every other level that does not revisit must take a
    // memory-bound array to new lines.
    int needed_from = nest_.arrays.empty() ? nest_.depth - nest_.dimensions : nest_.inner_level();
    if (memory_bound_) needed_from = std::min(needed_from, nest_.revisiting_levels);
    std::vector<int> axes;
    for (int level = 0; level < nest_.depth; level++) {
      if (level >= needed_from || (!plain_ && !random_.OneIn(3))) axes.push_back(level);
    }
    if (!memory_bound_) {
      if (may_be_invariant && axes.size() > 1 && random_.OneIn(4)) axes.pop_back();
      return axes;
    }
    // Revisiting levels go last, where they move within a row: a walk down the columns.
    const auto rest = std::lower_bound(axes.begin(), axes.end(), nest_.revisiting_levels);
    if (random_.OneIn(3)) std::reverse(rest, axes.end());
    std::rotate(axes.begin(), rest, axes.end());
    return axes;
  }

  int AddArray(const Type* type, bool may_be_invariant) {
    Array array;
    array.type = type;
    array.loop = static_cast<int>(nest_.loops.size()) - 1;
    array.axes = DrawAxes(may_be_invariant);
    const int64_t per_line = options_.line / type->bytes;
    if (memory_bound_) {
      array.stride = per_line + random_.Among<int64_t>({0, 0, 1, per_line / 4, per_line / 2});
    } else if (!plain_ && random_.OneIn(6)) {
      array.stride = std::min<int64_t>(random_.Among({2, 2, 3, 4}), per_line / 2);
    }
    array.reversed = random_.OneIn(10);
    nest_.arrays.push_back(std::move(array));
    return static_cast<int>(nest_.arrays.size()) - 1;
  }

  // An earlier input of the current loop that a statement of `type` can read too.
  std::optional<int> DrawSharedInput(const Type& type) {
    std::optional<int> shared;
    int candidates = 0;
    for (int i = 0; i < std::ssize(nest_.arrays); i++) {
      const Array& array = nest_.arrays[i];
      const bool moves = std::count(array.axes.begin(), array.axes.end(), nest_.inner_level()) > 0;
      if (array.loop + 1 == std::ssize(nest_.loops) && !array.written && moves &&
          (type.is_float || !array.type->is_float) && random_.OneIn(++candidates)) {
        shared = i;
      }
    }
    return shared;
  }

  void DrawInputs(Statement& statement) {
    const int count = plain_ ? 1 : random_.Among({1, 2, 2, 3});
    for (int i = 0; i < count; i++) {
      const bool share = plain_ || random_.OneIn(memory_bound_ ? 6 : 3);
      if (const auto shared = share ? DrawSharedInput(*statement.type) : std::nullopt) {
        // The offset makes a stencil, and keeps a statement's inputs distinct.
        statement.inputs.push_back({*shared, i});
        nest_.arrays[*shared].halo = std::max(nest_.arrays[*shared].halo, i);
      } else {
        const Type* type = DrawType(statement.type->is_float);
        statement.inputs.push_back({AddArray(type, /*may_be_invariant=*/i > 0), 0});
      }
    }
  }

  // First joins the inputs, then scales and adds in turn, which keeps floats near 1.
  void DrawOperations(Statement& statement) {
    const bool is_float = statement.type->is_float;
    const int inputs = static_cast<int>(statement.inputs.size());
    const int intensity = options_.intensity.value_or(
        memory_bound_ ? random_.Among({1, 1, 1, 2, 3}) : random_.Among({1, 1, 1, 2, 2, 3, 4, 8}));
    for (int input = 1; input < inputs; input++) {
      const char symbol = random_.Among({'+', '+', '+', '-', '*', '*', '*', is_float ? '/' : '^'});
      statement.operations.push_back({symbol, input});
    }
    for (int step = 0; step <= (intensity - 1) * inputs; step++) {
      const int input = random_.Between(0, inputs - 1);
      if (step % 2 == 1) {
        // The compiler would fold integer sums and products alone into one of each.
        statement.operations.push_back({!is_float && step % 4 == 1 ? '^' : '+', input});
      } else if (nest_.arrays[statement.inputs[input].array].type->is_float && random_.OneIn(2)) {
        statement.operations.push_back({'*', input});
      } else {
        statement.operations.push_back({.symbol = '*', .constant = 2 * random_.Between(2, 9) + 1});
      }
    }
  }

  void DrawTarget(Statement& statement, int distance) {
    const int index = AddArray(statement.type, /*may_be_invariant=*/false);
    Array& array = nest_.arrays[index];
    array.written = true;
    array.halo = std::abs(distance);
    statement.target = {index, std::max(distance, 0)};
    statement.carried = {index, std::max(-distance, 0)};
    if (distance != 0) {
      statement.kind = Kind::kRecurrence;
    } else if (std::ssize(array.axes) < nest_.depth || random_.OneIn(4)) {
      // An outer loop that only overwrote the same elements would be dead but for its last trip.
      statement.kind = Kind::kUpdate;
    }
  }

  const Options& options_;
  Random random_;
  const bool plain_;
  bool memory_bound_ = false;
  int type_ = kMixed;
  Nest nest_;
};

}  // namespace

Nest DrawNest(const Options& options, uint64_t seed, uint64_t index) {
  const Random random(seed, index);
  Nest nest = Drawing(options, random, /*plain=*/false).Draw();
  const Reuse reuse = ReuseOf(nest, options.line);
  // A real cache, with its sets and its other contents, holds less than its size.
  if (reuse.IsMemoryBound(options.cache) || reuse.IsComputeBound(options.cache / 4 * 3))
    return nest;
  // Too many arrays for a small cache, even at the shortest trip counts.
  return Drawing(options, random, /*plain=*/true).Draw();
}

}  // namespace simdgym::gems
