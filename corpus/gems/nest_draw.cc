// The style "nest". A value is only added to, or replaced by a mean of others, so floats stay
// finite however often the kernel runs.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "corpus/gems/idiom.h"

namespace simdgym::gems {
namespace {

constexpr std::string_view kCounters = "ijk";
// Some subscripts lie this far beyond their counter.
constexpr int kHalo = 2;

// The levels of the loops that index an array, from its first dimension on.
using Levels = std::vector<int>;

struct Reference {
  size_t array;
  Levels levels;
};

class Drawing {
 public:
  explicit Drawing(Random random) : random_(random) {}

  Idiom Draw() && {
    using enum Storage;
    idiom_.storage =
        random_.Among({kConstants, kGlobals, kRestrictRows, kRows, kRows, kRows, kFlat});
    type_ = &kIdiomTypes[random_.Among(
        {kDouble, kDouble, kDouble, kDouble, kDouble, kFloat, kFloat, kFloat, kUint32})];
    const bool is_stencil = random_.Between(1, 5) <= 2;
    depth_ = is_stencil ? random_.Among({1, 2, 2, 2, 2, 2, 2, 3}) : random_.Among({2, 2, 3, 3, 3});
    if (is_stencil && idiom_.storage == kFlat) depth_ = std::min(depth_, 2);
    DrawExtents(is_stencil);
    is_stencil ? DrawStencil() : DrawContraction();
    return std::move(idiom_);
  }

 private:
  void DrawExtents(bool is_stencil) {
    is_square_ = random_.OneIn(2);
    for (int level = 0; level < depth_; level++) {
      int64_t extent = DrawExtent(random_, depth_ == 1 ? 8 : 6, depth_ == 1 ? 11 : 8);
      if (depth_ == 3)
        extent = is_stencil ? random_.Between(20, 56) : DrawExtent(random_, 5, 6) * 5 / 4;
      extents_.push_back(is_square_ && level > 0 ? extents_[0] : extent);
      bounds_.push_back(is_square_ && level > 0 ? bounds_[0] : idiom_.AddBound(extent));
    }
    // Small nests stand for large ones better if their rows lie as far apart.
    padding_ = depth_ == 3 && !is_stencil ? random_.Among({1, 1, 2, 3}) : 1;
  }

  // `count` different levels, in their own order or in any.
  Levels DrawLevels(int count, bool in_order) {
    Levels levels;
    while (std::ssize(levels) < count) {
      const int level = random_.Between(0, depth_ - 1);
      if (std::ranges::count(levels, level) == 0) levels.push_back(level);
    }
    if (in_order) std::ranges::sort(levels);
    return levels;
  }

  Reference AddArray(const Levels& levels) {
    const auto extent = [&](size_t from_last) {
      return from_last < levels.size() ? extents_[levels[levels.size() - 1 - from_last]] + kHalo
                                       : 0;
    };
    const int64_t columns = (extent(0) - kHalo) * (levels.size() > 1 ? padding_ : 1);
    idiom_.arrays.push_back({.type = type_,
                             .rows = extent(1),
                             .columns = columns + (idiom_.family == "contraction" ? 0 : kHalo),
                             .planes = extent(2)});
    return {idiom_.arrays.size() - 1, levels};
  }

  // `offsets` are by level.
  std::string Text(const Reference& reference, const std::vector<int>& offsets = {}) const {
    std::vector<std::string> subscripts;
    for (const int level : reference.levels) {
      subscripts.emplace_back(1, kCounters[level]);
      if (!offsets.empty() && offsets[level] > 0)
        subscripts.back() += fmt::format(" + {}", offsets[level]);
    }
    if (subscripts.size() == 2)
      return idiom_.Element(reference.array, subscripts[0], subscripts[1]);
    return fmt::format("a{}[{}]", reference.array, fmt::join(subscripts, "]["));
  }

  void Open(size_t indent, int level, bool is_triangular = false) {
    std::string first = "0";
    std::string bound = bounds_[level];
    if (is_triangular) {
      const std::string edge(1, kCounters[random_.Between(0, level - 1)]);
      std::string& end = random_.OneIn(2) ? first : bound;
      end = random_.OneIn(2) ? edge : edge + " + 1";
    }
    idiom_.AddLine(indent, fmt::format("for (int {0} = {1}; {0} < {2}; {0}++) {{", kCounters[level],
                                       first, bound));
  }

  void Close(size_t from_indent, size_t to_indent) {
    for (size_t indent = from_indent; indent > to_indent; indent--) idiom_.AddLine(indent - 1, "}");
  }

  std::string DrawProduct(const Levels& target) {
    const int missing = depth_ == 3 ? 3 - target[0] - target[1] : -1;
    std::vector<std::string> factors;
    for (int count = random_.Among({1, 2, 2, 2, 2, 2}); count > 0; count--) {
      const int dimensions = factors.empty() ? 2 : random_.Between(1, 2);
      Levels levels = DrawLevels(dimensions, random_.OneIn(2));
      // In a product of matrices, each factor shares one of the target's loops.
      if (depth_ == 3 && !random_.OneIn(6)) {
        levels = {target[factors.size()], missing};
        if (random_.OneIn(2)) std::swap(levels[0], levels[1]);
      }
      factors.push_back(Text(AddArray(levels)));
    }
    if (random_.OneIn(4)) factors.insert(factors.begin(), DrawConstant(random_, *type_));
    return fmt::format("{}", fmt::join(factors, " * "));
  }

  void DrawContraction() {
    idiom_.family = "contraction";
    const int inner = depth_ - 1;
    const int triangular = is_square_ && !random_.OneIn(3) ? random_.Between(1, inner) : -1;
    std::vector<std::string> before;
    std::vector<std::string> inside;
    std::vector<std::string> after;
    for (int count = random_.Among({1, 1, 1, 2}); count > 0; count--) {
      const int dimensions = depth_ == 3 ? 2 : random_.Among({1, 1, 1, 2});
      const Reference target = AddArray(DrawLevels(dimensions, !random_.OneIn(5)));
      const std::string element = Text(target);
      std::string value = DrawProduct(target.levels);
      if (random_.OneIn(4)) value += " + " + DrawProduct(target.levels);
      const bool is_sum = std::ranges::count(target.levels, inner) == 0;
      const std::string name = fmt::format("v{}", inside.size());
      inside.push_back(fmt::format("{} {} = {};", type_->arithmetic, name, value));
      if (random_.OneIn(10)) {
        inside.push_back(fmt::format("{0} = {0} < {1} ? {0} : {1};", element, name));
      } else if (is_sum && random_.OneIn(3)) {
        before.push_back(fmt::format("{} s{} = 0;", type_->arithmetic, count));
        inside.push_back(fmt::format("s{} += {};", count, name));
        after.push_back(
            fmt::format("{} = s{} * {};", element, count, DrawConstant(random_, *type_)));
      } else {
        if (is_sum && random_.OneIn(2)) before.push_back(element + " = 0;");
        inside.push_back(
            fmt::format("{} {} {};", element, random_.Among({"+=", "+=", "-="}), name));
        if (is_sum && random_.OneIn(4)) after.push_back(element + " /= 3;");
      }
    }
    for (int level = 0; level < inner; level++) Open(level, level, level == triangular);
    for (const std::string& line : before) idiom_.AddLine(inner, line);
    Open(inner, inner, inner == triangular);
    for (const std::string& line : inside) idiom_.AddLine(depth_, line);
    idiom_.AddLine(inner, "}");
    for (const std::string& line : after) idiom_.AddLine(inner, line);
    Close(inner, 0);
  }

  // Some neighbours of the centre, which lies at an offset of 1.
  std::string DrawMean(const Reference& from, bool is_recurrence) {
    std::vector<std::string> points;
    const int along = random_.Between(0, depth_ - 1);
    for (int count = is_recurrence ? 1 : random_.Among({1, 2, 3, 3, 5, 5, 7, 9}); count > 0;
         count--) {
      std::vector<int> offsets(depth_, 1);
      if (is_recurrence) offsets[along] = 0;
      for (int moves = is_recurrence ? 0 : random_.Among({1, 1, 1, 2}); moves > 0; moves--) {
        const int level = random_.Between(0, depth_ - 1);
        offsets[level] = random_.Between(0, kHalo);
      }
      const std::string point = Text(from, offsets);
      if (std::ranges::count(points, point) == 0) points.push_back(point);
    }
    const std::string sum = fmt::format("({})", fmt::join(points, " + "));
    if (!type_->is_float || random_.OneIn(4)) return fmt::format("{} / {}", sum, points.size() + 1);
    return fmt::format("{} * {:.3f}{}", sum, 1.0 / static_cast<double>(points.size() + 1),
                       type_->bytes == 4 ? "f" : "");
  }

  void DrawStencil() {
    const int kind = random_.Among({0, 0, 0, 1, 2, 2});
    idiom_.family = std::array{"stencil", "relaxation", "recurrence"}[kind];
    const Levels levels = DrawLevels(depth_, /*in_order=*/!random_.OneIn(3));
    const size_t indent = depth_ == 1 || random_.OneIn(2) ? 1 : 0;
    if (indent > 0) {
      const std::string steps = idiom_.AddBound(depth_ == 1 ? 40 : random_.Between(4, 8));
      idiom_.AddLine(0, fmt::format("for (int t = 0; t < {}; t++) {{", steps));
    }
    Reference from = AddArray(levels);
    Reference to = kind == 0 ? AddArray(levels) : from;
    const std::vector<int> centre(depth_, 1);
    for (int sweeps = kind == 0 && indent > 0 ? 2 : 1; sweeps > 0; sweeps--) {
      for (int level = 0; level < depth_; level++) Open(indent + level, level);
      std::string source = DrawConstant(random_, *type_);
      if (kind == 2 || random_.OneIn(2))
        source = Text(AddArray(random_.OneIn(4) ? DrawLevels(depth_, false) : levels), centre);
      idiom_.AddLine(indent + depth_,
                     fmt::format("{} v = {};", type_->arithmetic, DrawMean(from, kind == 2)));
      idiom_.AddLine(indent + depth_, fmt::format("{} = v + {};", Text(to, centre), source));
      Close(indent + depth_, indent);
      std::swap(from, to);
    }
    Close(indent, 0);
  }

  Random random_;
  Idiom idiom_;
  const Type* type_ = nullptr;
  int depth_ = 0;
  bool is_square_ = false;
  int padding_ = 1;
  // By level.
  std::vector<int64_t> extents_;
  std::vector<std::string> bounds_;
};

}  // namespace

Idiom DrawScheduleNest(uint64_t seed, uint64_t index) {
  return Drawing(Random(seed, index)).Draw();
}

}  // namespace simdgym::gems
