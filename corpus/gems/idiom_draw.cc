#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "corpus/gems/idiom.h"

namespace simdgym::gems {
namespace {

constexpr int64_t kMaxIterations = 150'000;
constexpr int64_t kMaxElements = 40'000;

enum class Walk : uint8_t { kRow, kVector, kColumn, kInvariant, kFields, kReversed, kIndirect };
enum class Effect : uint8_t { kAssign, kUpdate, kSum, kSumInMemory, kMaximum, kRecurrence };
constexpr std::string_view kFamilies[] = {"map", "update", "sum", "sum", "maximum", "recurrence"};

struct Counter {
  std::string text;
  int64_t extent;
};

struct Place {
  int array;
  Walk walk;
  /// Empty for an array of one dimension.
  std::string row;
  std::string column;
};

class Drawing {
 public:
  explicit Drawing(Random random) : random_(random) {}

  Idiom Draw() && {
    using enum Storage;
    idiom_.storage = random_.Among({kConstants, kConstants, kConstants, kConstants, kGlobals,
                                    kRestrictRows, kRows, kRows, kRows, kFlat});
    type_ =
        &kIdiomTypes[random_.Among({kUint8, kUint8, kInt16, kUint32, kUint32, kUint64, kFloat,
                                    kFloat, kFloat, kDouble, kDouble, kDouble, kDouble, kDouble})];
    depth_ = random_.Among({1, 1, 2, 2, 2, 2, 3, 3});
    for (int nests = random_.OneIn(5) ? 2 : 1; nests > 0; nests--) DrawNest();
    return std::move(idiom_);
  }

 private:
  void DrawExtents(bool triangular) {
    // -O3 unrolls a short loop away if it knows the bound.
    const int shortest = random_.Among({2, 3, 4, 4, 4});
    const int low =
        idiom_.storage == Storage::kConstants ? 5 : std::max(shortest, triangular ? 4 : 0);
    const int high = triangular ? 7 : random_.Among({6, 7, 8, 9});
    inner_ = {"k", depth_ == 1 ? DrawExtent(random_, low + 1, 14) : DrawExtent(random_, low, high)};
    outer_.clear();
    int64_t iterations = inner_.extent;
    for (int level = depth_ - 2; level >= 0; level--) {
      const int64_t most = std::min(kMaxElements / inner_.extent, kMaxIterations / iterations);
      const int64_t extent =
          std::clamp<int64_t>(DrawExtent(random_, 3, 6), 2, std::max<int64_t>(most, 2));
      const bool is_square = triangular && outer_.empty();
      outer_.insert(outer_.begin(), {level == 0 ? "i" : "j", is_square ? inner_.extent : extent});
      iterations *= outer_.front().extent;
    }
  }

  void DrawNest() {
    const bool triangular = depth_ > 1 && random_.OneIn(4);
    DrawExtents(triangular);
    inputs_.clear();
    before_.clear();
    after_.clear();
    std::vector<std::string> statements;
    for (int count = random_.Among({1, 1, 1, 1, 1, 1, 2, 2, 2, 3}); count > 0; count--) {
      DrawStatement(statements);
    }
    for (size_t level = 0; level < outer_.size(); level++) {
      idiom_.AddLine(level, fmt::format("for (int {0} = 0; {0} < {1}; {0}++) {{",
                                        outer_[level].text, idiom_.AddBound(outer_[level].extent)));
    }
    std::string range = fmt::format("k = 0; k < {}", idiom_.AddBound(inner_.extent));
    if (triangular) {
      const std::string& edge = outer_.back().text;
      range = random_.OneIn(3) ? fmt::format("k = {} + 1; k < n{}", edge, idiom_.bounds.size() - 1)
                               : fmt::format("k = 0; k {} {}", random_.Among({"<", "<="}), edge);
    }
    for (const std::string& line : before_) idiom_.AddLine(outer_.size(), line);
    idiom_.AddLine(outer_.size(), fmt::format("for (int {}; k++) {{", range));
    for (const std::string& line : statements) idiom_.AddLine(outer_.size() + 1, line);
    idiom_.AddLine(outer_.size(), "}");
    for (const std::string& line : after_) idiom_.AddLine(outer_.size(), line);
    for (size_t level = outer_.size(); level > 0; level--) idiom_.AddLine(level - 1, "}");
  }

  Counter DrawOuter() {
    if (outer_.empty()) return {"0", 1};
    return outer_[random_.Between(0, static_cast<int>(outer_.size()) - 1)];
  }

  Place AddPlace(Walk walk, const Type* type, const Counter& row, const Counter& column) {
    const int64_t unused = random_.OneIn(8) ? random_.Between(1, 8) * column.extent / 4 : 0;
    const bool has_rows = row.extent > 1;
    idiom_.arrays.push_back({type, has_rows ? row.extent : 0, column.extent + unused});
    const int array = static_cast<int>(idiom_.arrays.size()) - 1;
    return {array, walk, has_rows ? row.text : "", column.text};
  }

  Place DrawPlace(Walk walk, const Type* type) {
    const Counter none = {"", 1};
    const Counter outer = DrawOuter();
    if (walk == Walk::kColumn && depth_ > 1) return AddPlace(walk, type, inner_, outer);
    if (walk == Walk::kInvariant) {
      return depth_ == 3 ? AddPlace(walk, type, outer_[0], outer_[1])
                         : AddPlace(walk, type, none, outer);
    }
    if (walk == Walk::kFields) {
      fields_ = random_.Among({2, 2, 3, 4});
      return AddPlace(walk, type, outer, {fmt::format("{} * k", fields_), fields_ * inner_.extent});
    }
    if (walk == Walk::kReversed) {
      return AddPlace(walk, type, none,
                      {idiom_.AddBound(inner_.extent) + " - 1 - k", inner_.extent});
    }
    if (walk == Walk::kIndirect) {
      const Place index = AddPlace(Walk::kRow, &kIdiomTypes[kUint32], outer, inner_);
      const int64_t length = idiom_.arrays[index.array].indexes = random_.Among({256, 4096});
      return AddPlace(walk, type, none, {Text(index), length});
    }
    return AddPlace(Walk::kRow, type, walk == Walk::kVector ? none : outer, inner_);
  }

  std::string Text(const Place& place) const {
    return idiom_.Element(place.array, place.row, place.column);
  }

  // Grows the array to make room.
  Place Moved(Place place, int64_t rows, int64_t columns) {
    Idiom::Array& array = idiom_.arrays[place.array];
    if (rows > 0 && !place.row.empty()) {
      place.row += fmt::format(" + {}", rows);
      array.rows += rows;
    }
    if (columns > 0) {
      place.column += fmt::format(" + {}", columns);
      array.columns += columns;
    }
    return place;
  }

  static Place Field(Place place, int field) {
    if (field > 0) place.column += fmt::format(" + {}", field);
    return place;
  }

  // One or more references to one array: a stencil's points, or a record's fields.
  std::vector<std::string> DrawInput() {
    using enum Walk;
    if (!inputs_.empty() && random_.OneIn(5)) return {inputs_.back()};
    // Narrow elements are more often pixels or samples than matrices.
    const Walk strided = type_->bytes < 4 ? kFields : kColumn;
    const Walk walk =
        random_.Among({kRow,    kRow,       kRow,       kRow,    kRow,      kRow,     kRow,
                       kRow,    kVector,    kVector,    kVector, kColumn,   strided,  strided,
                       strided, kInvariant, kInvariant, kFields, kReversed, kIndirect});
    const bool converts = random_.OneIn(12);
    const Type* other = &kIdiomTypes[random_.Between(kUint8, type_->is_float ? kDouble : kInt16)];
    const Place place = DrawPlace(walk, converts ? other : type_);
    std::vector<std::string> points = {Text(place)};
    if (walk == kFields && !random_.OneIn(4)) {
      for (int field = 1; field < fields_; field++) points.push_back(Text(Field(place, field)));
    } else if (place.walk == kRow && random_.OneIn(5)) {
      const int count = random_.Among({2, 3, 3, 5, 5, 9});
      const int width = place.row.empty() ? count : std::min(count, 3);
      Moved(place, (count - 1) / width, width - 1);
      for (int point = 1; point < count; point++) {
        Place neighbour = Field(place, point % width);
        if (point >= width) neighbour.row += fmt::format(" + {}", point / width);
        points.push_back(Text(neighbour));
      }
    }
    inputs_.push_back(points.front());
    return points;
  }

  std::string DrawTerm() {
    const std::vector<std::string> points = DrawInput();
    std::string term = points.front();
    const bool weighted = random_.OneIn(3);
    for (size_t point = 1; point < points.size(); point++) {
      term += weighted ? fmt::format(" + {} * {}", DrawConstant(random_, *type_), points[point])
                       : " + " + points[point];
    }
    if (points.size() > 1) {
      term = "(" + term + ")";
    } else if (random_.OneIn(2)) {
      term += type_->is_float && random_.OneIn(8) ? " / " : " * ";
      term += DrawInput().front();
    }
    return random_.OneIn(3) ? DrawConstant(random_, *type_) + " * " + term : term;
  }

  std::string DrawValue(const std::string& first_term) {
    std::string value = first_term;
    for (int terms = random_.Among({1, 1, 1, 1, 1, 2, 2, 2, 3}); terms > 1; terms--) {
      value += random_.Among({" + ", " + ", " - "});
      value += DrawTerm();
    }
    if (type_->is_float || !random_.OneIn(2)) return value;
    return fmt::format("({}) {}", value, random_.Among({">> 2", ">> 4", ">> 1", "/ 9", "^ 85"}));
  }

  // May read the other half of the target's array, as a factorization does.
  std::string DrawFirstTerm(const Place& target) {
    const Idiom::Array& array = idiom_.arrays[target.array];
    if (target.row.empty() || target.walk == Walk::kFields || !random_.OneIn(6)) return DrawTerm();
    const int64_t rows = array.rows;
    Place own = target;
    if (target.walk == Walk::kInvariant) {
      own.column = "k";
      idiom_.arrays[target.array].columns = std::max(array.columns, inner_.extent);
    }
    own.row += " + " + idiom_.AddBound(rows);
    idiom_.arrays[target.array].rows += rows;
    return Text(own) + " * " + DrawInput().front();
  }

  void DrawStatement(std::vector<std::string>& statements) {
    using enum Effect;
    using enum Walk;
    Effect effect = random_.Among({kAssign, kAssign, kAssign, kAssign, kAssign, kAssign, kUpdate,
                                   kUpdate, kUpdate, kUpdate, kSum, kSum, kSum, kSumInMemory,
                                   kSumInMemory, kSumInMemory, kMaximum, kRecurrence});
    if (effect == kMaximum && type_->is_float) effect = kSumInMemory;
    if (effect == kAssign && depth_ == 3 && !random_.OneIn(3)) effect = kUpdate;
    if (idiom_.family.empty()) idiom_.family = kFamilies[static_cast<size_t>(effect)];
    const bool reduces = effect == kSum || effect == kSumInMemory || effect == kMaximum;
    const Walk walk = random_.Among({kRow, kRow, kRow, kRow, kRow, kRow, kRow, kRow, kVector,
                                     kColumn, kColumn, effect == kAssign ? kFields : kRow});
    const Type* wide = type_->bytes < 4 ? &kIdiomTypes[kUint32] : type_;
    const Place target = reduces ? DrawPlace(kInvariant, wide) : DrawPlace(walk, type_);
    const int fields = target.walk == kFields ? fields_ : 1;
    for (int field = 0; field < fields; field++) {
      const std::string value = fmt::format("v{}", values_++);
      const std::string first_term = DrawFirstTerm(target);
      statements.push_back(
          fmt::format("{} {} = {};", type_->arithmetic, value, DrawValue(first_term)));
      const int limit = type_->is_float ? 1 : 32;
      if (random_.OneIn(type_->is_float ? 12 : 4)) {
        statements.push_back(fmt::format("{0} = {0} > {1} ? {1} : {0};", value, 2 * limit));
      }
      const std::string guard =
          random_.OneIn(12) ? fmt::format("if ({} < {}) ", inputs_.back(), limit) : "";
      statements.push_back(guard + Store(effect, Field(target, field), value));
    }
  }

  std::string Store(Effect effect, const Place& target, const std::string& value) {
    if (effect == Effect::kAssign) return fmt::format("{} = {};", Text(target), value);
    if (effect == Effect::kRecurrence) {
      const int distance = random_.Among({1, 1, 2, 4, 8, 16});
      const bool down = target.walk == Walk::kColumn;
      const Place later = Moved(target, down ? distance : 0, down ? 0 : distance);
      const bool carried = !random_.OneIn(3);
      return fmt::format("{} = {} + {};", Text(carried ? later : target),
                         Text(carried ? target : later), value);
    }
    if (effect == Effect::kUpdate || effect == Effect::kSumInMemory) {
      return fmt::format("{} {} {};", Text(target), random_.Among({"+=", "+=", "-="}), value);
    }
    const std::string sum = "s" + value.substr(1);
    const Type* type = effect == Effect::kSum ? idiom_.arrays[target.array].type : type_;
    before_.push_back(fmt::format("{} {} = 0;", type->arithmetic, sum));
    after_.push_back(fmt::format("{} = {};", Text(target), sum));
    if (effect == Effect::kSum) return fmt::format("{} += {};", sum, value);
    return fmt::format("{0} = {1} > {0} ? {1} : {0};", sum, value);
  }

  Random random_;
  Idiom idiom_;
  const Type* type_ = nullptr;
  int depth_ = 1;
  int values_ = 0;
  // Of the last record that was drawn.
  int fields_ = 1;
  // Of the nest that is being drawn.
  std::vector<Counter> outer_;
  Counter inner_ = {};
  std::vector<std::string> inputs_;
  // Around its innermost loop.
  std::vector<std::string> before_;
  std::vector<std::string> after_;
};

}  // namespace

Idiom DrawIdiom(uint64_t seed, uint64_t index) { return Drawing(Random(seed, index)).Draw(); }

}  // namespace simdgym::gems
