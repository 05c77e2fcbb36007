// Draws loop nests, and steps of schedules for them.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

namespace simdgym::nests {

/// The source defines `T f(int n, int m, int w, T* a, T* b, T* c, T (*g)[32])`. The arrays a, b
/// and c have rows of w elements. No subscript is below -2, or above the larger of n and m plus 2.
class DrawnNest {
 public:
  explicit DrawnNest(uint32_t seed) : random_(seed) {
    type_ = Pick({"float", "double", "unsigned"});
    counter_type_ = Pick({"int", "int", "int", "long", "unsigned", "unsigned long"});
    declares_first_ = Chance(35);
    Line(fmt::format("{0} f(int n, int m, int w, {0}* a, {0}* b, {0}* c, {0} (*g)[32]) {{", type_));
    ++indent_;
    Line(fmt::format("{0} total = 1, shared = 2;", type_));
    const bool reads_counters = declares_first_ && Chance(60);
    if (declares_first_)
      Line((reads_counters && Chance(50) ? "static " : "") + counter_type_ +
           " i = 3, j = 4, k = 5;");
    Loop(2 + Below(2));
    Line(reads_counters ? "return total + (int)i + 40 * (int)j + 1600 * (int)k;" : "return total;");
    --indent_;
    Line("}");
  }

  const std::string& type() const { return type_; }
  const std::string& source() const { return source_; }

  /// It may name loops that are not there.
  std::string DrawStep() {
    const auto& [line, counters] = statements_[Below(statements_.size())];
    const size_t first = Below(counters.size());
    const auto loop = [&](size_t depth) {
      return fmt::format("{}@{}", counters[depth % counters.size()], line);
    };
    const std::string one = loop(first);
    const std::string other = loop(first + 1 + Below(2));
    const auto& [next_line, next_counters] = statements_[Below(statements_.size())];
    if (Chance(3)) return fmt::format("jam({}, {})", one, Pick({"2, 2", "2, 3", "3, 2"}));
    switch (Below(10)) {
      case 0:
        return fmt::format("distribute({})", one);
      case 1:
        return fmt::format("fuse({}, {}@{}, {})", one, next_counters[first % next_counters.size()],
                           next_line, Pick({"0", "0", "1", "-1"}));
      case 2:
        return fmt::format("skew({}, {}, {})", other, one, Pick({"1", "2", "-1"}));
      case 3:
        return fmt::format("tile({}, {})", one, Pick({"2", "3", "4", "8"}));
      case 4:
        return fmt::format("tile({}, 4, {}, {})", one, other, Pick({"4", "5"}));
      case 5:
        return fmt::format("vectorize({}{})", loop(counters.size() - 1),
                           Pick({"", ", 4, 1", ", 2, 2"}));
      case 6:
      case 7:
        return fmt::format("interchange({}, {})", one, other);
      default:
        return fmt::format("jam({}, {})", one, Pick({"1", "2", "2", "3", "4"}));
    }
  }

 private:
  // The standard's distributions differ between libraries.
  size_t Below(size_t count) { return random_() % count; }
  bool Chance(size_t percent) { return Below(100) < percent; }
  std::string Pick(const std::vector<std::string>& choices) {
    return choices[Below(choices.size())];
  }
  bool IsSigned() const { return !counter_type_.starts_with("unsigned"); }

  void Line(const std::string& text) { source_ += std::string(2 * indent_, ' ') + text + "\n"; }

  void Statement(const std::string& text) {
    statements_.emplace_back(std::ranges::count(source_, '\n') + 1, counters_);
    Line(text);
  }

  std::string Index() {
    const std::string counter = Chance(8) ? "1" : Pick(counters_);
    return Chance(70)
               ? counter
               : fmt::format("({} {})", counter, Pick({"+ 1", "+ 2", IsSigned() ? "- 1" : "+ 1"}));
  }

  std::string Element(const std::string& array) {
    const std::string row = Index();
    const std::string column = Index();
    if (array == "g") return fmt::format("g[{}][{} + 1]", row, column);
    if (array == "c") return fmt::format("c[{}]", row);
    return fmt::format("{}[{} * w + {} + 1]", array, row, column);
  }

  std::string Value() {
    if (!names_.empty() && Chance(35)) return Pick(names_);
    if (Chance(6)) {
      const std::string counter = Pick(counters_);
      return fmt::format("({0} > 0 ? a[{1} * w + {0} - 1] : 1)", counter, Index());
    }
    return Chance(6) ? fmt::format("({}){}", type_, Pick(counters_))
                     : Element(Pick({"a", "b", "b", "c", "g"}));
  }

  // It depends on the order of its updates, and stays finite.
  std::string Update(const std::string& target) {
    const std::string first = Value();
    const std::string second = Chance(75) ? target : Value();
    const char* const pattern =
        type_ == "unsigned" ? "{} = {} * 3 + {} + 1;" : "{} = {} * 0.75f + {} * 0.2f + 0.1f;";
    return fmt::format(fmt::runtime(pattern), target, second, first);
  }

  void Assignment() {
    const std::string target = !names_.empty() && Chance(60) ? Pick(names_)
                               : Chance(5)                   ? "total"
                                                             : Element(Pick({"a", "a", "c", "g"}));
    std::string condition;
    if (Chance(8)) condition = fmt::format("if ({} > 1) ", Value());
    if (Chance(8))
      condition = fmt::format("if ({} {}) ", counters_.back(),
                              Pick({"> 2", "< m", "!= " + counters_[0], "== " + counters_[0]}));
    Statement(condition + Update(target));
  }

  void Loop(size_t depth) {
    const std::string counter(1, static_cast<char>('i' + counters_.size()));
    const bool is_triangular = !counters_.empty() && Chance(30);
    const bool starts_late = is_triangular && Chance(50);
    const std::string start = starts_late ? Pick(counters_) : Pick({"0", "0", "1"});
    const std::string end = is_triangular && !starts_late ? Pick(counters_) : Pick({"n", "m"});
    const std::string declaration = (declares_first_ ? "" : counter_type_ + " ") + counter;
    if (IsSigned() && Chance(12)) {
      Line(fmt::format("for ({} = {} - 1; {} >= {}; {}--) {{", declaration, end, counter, start,
                       counter));
    } else {
      Line(fmt::format("for ({} = {}; {} < {}; {}{}) {{", declaration, start, counter, end, counter,
                       Chance(8) ? " += 2" : "++"));
    }
    ++indent_;
    counters_.push_back(counter);
    Body(depth - 1);
    counters_.pop_back();
    --indent_;
    Line("}");
  }

  void Body(size_t depth) {
    const std::vector<std::string> outer_names = names_;
    if (Chance(12)) {
      Line(fmt::format("{}* row{} = a + {} * w;", type_, counters_.size(), counters_.back()));
      names_.push_back(fmt::format("row{}[2]", counters_.size()));
    }
    const std::string temporary = Chance(30) ? "shared" : fmt::format("t{}", counters_.size());
    const bool has_temporary = Chance(30);
    if (has_temporary) {
      Statement(
          fmt::format("{}{} = {};", temporary == "shared" ? "" : type_ + " ", temporary, Value()));
      names_.push_back(temporary);
    }
    if (depth == 0 || Chance(20)) Assignment();
    if (depth > 0) Loop(depth);
    if (depth > 0 && Chance(25)) Loop(1);
    if (Chance(20)) Assignment();
    if (has_temporary) Statement(fmt::format("{} = {};", Element(Pick({"a", "c"})), temporary));
    names_ = outer_names;
  }

  std::mt19937 random_;
  std::string type_;
  std::string counter_type_;
  bool declares_first_;
  std::string source_;
  size_t indent_ = 0;
  std::vector<std::string> counters_;
  // Of temporaries and of elements.
  std::vector<std::string> names_;
  // The line and the counters of each.
  std::vector<std::pair<int, std::vector<std::string>>> statements_;
};

}  // namespace simdgym::nests
