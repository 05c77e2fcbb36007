// The style "program". Arrays are inputs, which are only read, or outputs. A statement that reads
// an output halves it, and only assigns, so floats stay finite however often the kernel runs.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "corpus/gems/idiom.h"

namespace simdgym::gems {
namespace {

constexpr int64_t kMaxIterations = 60'000;
// How far a subscript may lie from the counter, to either side.
constexpr int kHalo = 8;

enum class Kind : uint8_t {
  kMap,
  kUpdate,
  kSum,
  kBranch,
  kClamp,
  kExtreme,
  kTable,
  kScatter,
  kCarry,
  kCount,
  kRamp
};
constexpr std::string_view kFamilies[] = {"map",   "update",  "sum",   "branch", "clamp", "extreme",
                                          "table", "scatter", "carry", "count",  "ramp"};

class Drawing {
 public:
  explicit Drawing(Random random) : random_(random) {}

  Idiom Draw() && {
    using enum Storage;
    idiom_.storage = random_.Among(
        {kConstants, kConstants, kConstants, kGlobals, kGlobals, kRestrictRows, kRows, kFlat});
    type_ =
        &kIdiomTypes[random_.Among({kUint8, kUint8, kInt16, kInt16, kUint32, kUint32, kFloat,
                                    kFloat, kFloat, kFloat, kFloat, kDouble, kDouble, kDouble})];
    for (int nests = random_.Among({1, 1, 1, 1, 1, 2, 2, 3}); nests > 0; nests--) DrawNest();
    return std::move(idiom_);
  }

 private:
  struct Stream {
    size_t array;
    /// From one iteration to the next: 1, a record's length, or 0 for down a column.
    int stride;
  };

  void DrawNest() {
    const bool is_known = idiom_.storage == Storage::kConstants;
    const bool is_nested = random_.OneIn(is_known ? 3 : 2);
    length_ = is_nested ? DrawExtent(random_, is_known ? 5 : 2, is_known ? 8 : 7)
                        : DrawExtent(random_, 6, 14);
    if (!is_nested && random_.OneIn(3)) length_ = DrawExtent(random_, 13, 14);
    rows_ = is_nested ? std::min(DrawExtent(random_, 4, 7), kMaxIterations / length_) : 0;
    inputs_.clear();
    outputs_.clear();
    before_.clear();
    inside_.clear();
    after_.clear();
    for (int count = random_.Among({1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 6}); count > 0; count--)
      DrawStatement();

    const size_t level = is_nested ? 1 : 0;
    if (is_nested)
      idiom_.AddLine(0, fmt::format("for (int j = 0; j < {}; j++) {{", idiom_.AddBound(rows_)));
    for (const std::string& line : before_) idiom_.AddLine(level, line);
    idiom_.AddLine(level, DrawHead());
    for (const std::string& line : inside_) idiom_.AddLine(level + 1, line);
    idiom_.AddLine(level, "}");
    for (const std::string& line : after_) idiom_.AddLine(level, line);
    if (is_nested) idiom_.AddLine(0, "}");
  }

  std::string DrawHead() {
    const std::string bound = idiom_.AddBound(length_);
    if (random_.OneIn(14)) return fmt::format("for (int k = {} - 1; k >= 0; k--) {{", bound);
    if (length_ >= 64 && random_.OneIn(14))
      return fmt::format("for (int k = 0; k < {}; k += {}) {{", bound, random_.Among({2, 2, 3, 4}));
    if (rows_ > 0 && rows_ < length_ && random_.OneIn(8))
      return fmt::format("for (int k = j; k < {}; k++) {{", bound);
    return fmt::format("for (int k = 0; k < {}; k++) {{", bound);
  }

  size_t AddArray(const Type* type, int64_t rows, int64_t columns, int64_t indexes = 0) {
    idiom_.arrays.push_back({type, rows, columns, indexes});
    return idiom_.arrays.size() - 1;
  }

  Stream AddStream(const Type* type) {
    const int64_t length = length_ + 2 * int64_t{kHalo};
    if (rows_ > 0 && random_.OneIn(7)) return {AddArray(type, length, rows_), 0};
    const int stride = random_.OneIn(8) ? random_.Among({2, 2, 3, 4, 5, 5, 8}) : 1;
    const int64_t rows = random_.OneIn(3) ? 0 : rows_;
    return {AddArray(type, rows, stride * length), stride};
  }

  std::string At(const Stream& stream, int offset) const {
    const std::string place = fmt::format("k + {}", kHalo + offset);
    if (stream.stride == 0) return idiom_.Element(stream.array, place, "j");
    return idiom_.Element(
        stream.array, idiom_.arrays[stream.array].rows > 0 ? "j" : "",
        stream.stride == 1 ? place : fmt::format("{} * {}", stream.stride, place));
  }

  // Each stream is used again with a chance that grows with their number.
  Stream Among(std::vector<Stream>& streams, const Type* type) {
    const int drawn = random_.Between(0, static_cast<int>(streams.size()) + 1);
    return drawn >= 2 ? streams[drawn - 2] : streams.emplace_back(AddStream(type));
  }

  std::string DrawInput() {
    const Type* other = &kIdiomTypes[random_.Between(kUint8, type_->is_float ? kDouble : kInt16)];
    const Stream stream = Among(inputs_, random_.OneIn(16) ? other : type_);
    return At(stream, random_.OneIn(5) ? random_.Between(-2, 2) : 0);
  }

  std::string DrawTarget() { return At(Among(outputs_, type_), 0); }

  std::string Typed(const std::string& text) const {
    return fmt::format("({})({})", type_->arithmetic, text);
  }

  std::string Halved(const std::string& text) const {
    return fmt::format(fmt::runtime(type_->is_float ? "{} / 2" : "({} >> 1)"), text);
  }

  std::string DrawTerm() {
    std::string first = DrawInput();
    const int form = random_.Between(0, 19);
    if (form < 9) return first;
    if (form < 12) return DrawConstant(random_, *type_) + " * " + first;
    const std::string second = DrawInput();
    if (form < 18) return fmt::format("{} * {}", first, second);
    if (form == 18) return fmt::format("({0} > {1} ? {0} - {1} : {1} - {0})", first, second);
    return fmt::format(fmt::runtime(type_->is_float ? "{} / {}" : "({} & {})"), first, second);
  }

  std::string DrawValue() {
    std::string value = DrawTerm();
    for (int terms = random_.Among({1, 1, 1, 1, 2, 2, 2, 3, 5}); terms > 1; terms--)
      value += " + " + DrawTerm();
    if (!type_->is_float && random_.OneIn(3))
      return fmt::format("({}) >> {}", value, random_.Between(1, 6));
    return value;
  }

  // Mostly from an earlier or a later iteration.
  std::string DrawAssignment() {
    const std::string target = DrawTarget();
    const std::string value = DrawValue();
    if (!random_.OneIn(3)) return fmt::format("{} = {};", target, value);
    const Stream read = outputs_[random_.Between(0, static_cast<int>(outputs_.size()) - 1)];
    const int offset = random_.Among({0, 0, 1, 1, 2, -1, -4, -8});
    return fmt::format("{} = {} + ({});", target, Halved(At(read, offset)), value);
  }

  // True for about half of the noise, or for nearly all or none of it.
  std::string DrawCondition() {
    const int limit = random_.Among({32, 32, 0, 0, 70});
    const std::string input = DrawInput();
    if (random_.OneIn(4)) return fmt::format("{} > {}", input, DrawInput());
    return type_->is_float ? fmt::format("{} > {}", input, Typed(fmt::format("{}", limit / 32.0)))
                           : fmt::format("{} > {}", input, limit);
  }

  // A variable that lives from one iteration to the next, and is stored at the end.
  std::string AddVariable(std::string_view type, const Type* stored) {
    std::string name = fmt::format("s{}", variables_++);
    before_.push_back(fmt::format("{} {} = 1;", type, name));
    const size_t array = AddArray(stored, 0, std::max<int64_t>(rows_, 1));
    after_.push_back(
        fmt::format("{} = {};", idiom_.Element(array, "", rows_ > 0 ? "j" : "0"), name));
    return name;
  }

  std::string AddSum() {
    return AddVariable(type_->is_float ? type_->arithmetic : "unsigned",
                       type_->is_float ? type_ : &kIdiomTypes[kUint32]);
  }

  std::string DrawIndirect() {
    const int64_t length = random_.Among({int64_t{256}, std::min<int64_t>(length_, 4096)});
    const size_t index = AddArray(&kIdiomTypes[kUint32], 0, length_, length);
    return idiom_.Element(AddArray(type_, 0, length), "", idiom_.Element(index, "", "k"));
  }

  void Add(const std::string& line) { inside_.push_back(line); }

  void DrawBranch() {
    Add(fmt::format("if ({}) {{", DrawCondition()));
    for (int count = random_.Among({1, 1, 2}); count > 0; count--) Add("  " + DrawAssignment());
    if (random_.OneIn(2)) {
      Add("} else {");
      Add("  " + DrawAssignment());
    }
    Add("}");
  }

  void DrawStatement() {
    using enum Kind;
    const Kind kind =
        random_.Among({kMap,    kMap,     kMap,   kMap,   kMap,     kMap,    kMap,    kUpdate,
                       kUpdate, kUpdate,  kSum,   kSum,   kSum,     kBranch, kBranch, kBranch,
                       kClamp,  kExtreme, kTable, kTable, kScatter, kCarry,  kCount,  kRamp});
    if (idiom_.family.empty()) idiom_.family = kFamilies[static_cast<size_t>(kind)];
    if (kind == kMap) return Add(DrawAssignment());
    if (kind == kBranch) return DrawBranch();
    const std::string value = fmt::format("v{}", variables_++);
    Add(fmt::format("{} {} = {};", type_->arithmetic, value, DrawValue()));
    if (kind == kSum) {
      const std::string guard = random_.OneIn(5) ? fmt::format("if ({}) ", DrawCondition()) : "";
      return Add(fmt::format("{}{} += {};", guard, AddSum(), value));
    }
    if (kind == kExtreme) {
      return Add(
          fmt::format("if ({0} > {1}) {1} = {0};", value, AddVariable(type_->arithmetic, type_)));
    }
    if (kind == kCount) {
      return Add(fmt::format("if ({} > {}) {}++;", value, type_->is_float ? 1 : 32,
                             AddVariable("unsigned", &kIdiomTypes[kUint32])));
    }
    if (kind == kScatter) return Add(fmt::format("{} = {};", DrawIndirect(), value));
    const std::string target = DrawTarget();
    if (kind == kUpdate) return Add(fmt::format("{} += {};", target, value));
    if (kind == kTable) return Add(fmt::format("{} = {} + {};", target, value, DrawIndirect()));
    if (kind == kRamp) return Add(fmt::format("{} = {} * {};", target, value, Typed("k + 1")));
    if (kind == kClamp) {
      return Add(fmt::format("{0} = {1} < 1 ? 1 : {1} > {2} ? {2} : {1};", target, value,
                             type_->is_float ? 2 : 127));
    }
    const std::string last = AddVariable(type_->arithmetic, type_);
    Add(fmt::format("{} = {} + {};", target, value, last));
    Add(fmt::format("{} = {};", last, value));
  }

  Random random_;
  Idiom idiom_;
  const Type* type_ = nullptr;
  int variables_ = 0;
  // Of the nest that is being drawn. It has no rows if it is one loop.
  int64_t length_ = 0;
  int64_t rows_ = 0;
  std::vector<Stream> inputs_;
  std::vector<Stream> outputs_;
  // Its innermost loop's statements, and those around that.
  std::vector<std::string> before_;
  std::vector<std::string> inside_;
  std::vector<std::string> after_;
};

}  // namespace

Idiom DrawProgramLoop(uint64_t seed, uint64_t index) { return Drawing(Random(seed, index)).Draw(); }

}  // namespace simdgym::gems
