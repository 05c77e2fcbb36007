#include "corpus/gems/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace simdgym::gems {
namespace {

using Kind = Statement::Kind;
using Guard = Statement::Guard;

constexpr std::string_view kCounters = "ijk";

int Precedence(char symbol) {
  if (symbol == '^') return 0;
  return symbol == '+' || symbol == '-' ? 1 : 2;
}

// Arrays are a0, a1 and so on. Statement 2 reads into x2, y2 and z2, and reduces into s2, then r2.
class Writer {
 public:
  Writer(const Nest& nest, std::string& out) : nest_(nest), out_(out) {
    for (const InnermostLoop& loop : nest.loops) {
      for (const Statement& statement : loop.statements) statements_.push_back(&statement);
    }
  }

  void Write() {
    for (size_t i = 0; i < nest_.arrays.size(); i++) WriteDeclaration(i);
    ForEachReduction("{0} r{1};\n");
    out_ += kNoise;
    out_ += "\nvoid init(void) {\n";
    for (size_t i = 0; i < nest_.arrays.size(); i++) WriteFilling(i);
    out_ += "}\n\nvoid loop(void) {\n";
    ForEachReduction("  {0} s{1} = 0;\n");
    for (int level = 0; level < nest_.inner_level(); level++) Open(level, nest_.outer_trips[level]);
    int number = 0;
    for (const InnermostLoop& loop : nest_.loops) {
      Open(nest_.inner_level(), loop.trips);
      for (const Statement& statement : loop.statements) WriteStatement(statement, number++);
      Close(nest_.inner_level());
    }
    for (int level = nest_.inner_level() - 1; level >= 0; level--) Close(level);
    ForEachReduction("  r{1} = s{1};\n");
    out_ += "}\n";
  }

 private:
  template <typename... Args>
  void Add(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(out_), format, std::forward<Args>(args)...);
  }

  void Indent(int level) { out_.append(2 * static_cast<size_t>(level + 1), ' '); }

  void Open(int level, int64_t trips) {
    Indent(level);
    Add("for (int {0} = 0; {0} < {1}; {0}++) {{\n", kCounters[level], trips);
  }

  void Close(int level) {
    Indent(level);
    out_ += "}\n";
  }

  // `line` takes the accumulator's type and the statement's number.
  void ForEachReduction(std::string_view line) {
    for (size_t i = 0; i < statements_.size(); i++) {
      if (statements_[i]->IsReduction()) {
        out_ += fmt::format(fmt::runtime(line), statements_[i]->type->arithmetic, i);
      }
    }
  }

  // The last of the axes that share the first subscript.
  int LastFoldedAxis(const Array& array) const {
    return std::max(static_cast<int>(array.axes.size()) - nest_.dimensions, 0);
  }

  // The elements in one step of the subscript that ends with `axis`.
  static int64_t Unit(const Array& array, const Layout& layout, int axis) {
    return axis + 1 == std::ssize(array.axes) ? 1 : layout.pitches[array.axes[axis]];
  }

  void WriteDeclaration(size_t index) {
    const Array& array = nest_.arrays[index];
    const Layout layout = nest_.LayoutOf(array);
    Add("{} a{}", array.type->element, index);
    int64_t elements = layout.size;
    for (int axis = LastFoldedAxis(array); axis < std::ssize(array.axes); axis++) {
      Add("[{}]", elements / Unit(array, layout, axis));
      elements = Unit(array, layout, axis);
    }
    out_ += ";\n";
  }

  void WriteFilling(size_t index) {
    const Array& array = nest_.arrays[index];
    Add("  for (int n = 0; n < {}; n++) (({}*)a{})[n] = {};\n", nest_.LayoutOf(array).size,
        array.type->element, index, NoiseValue(*array.type, index));
  }

  void WriteTerm(const Array& array, int level, int64_t factor, int offset) {
    const bool inner = level == nest_.inner_level();
    if (inner && array.reversed) Add("{} - ", factor * (nest_.Reach(array, level) - 1 - offset));
    if (factor != 1) Add("{} * ", factor);
    out_ += kCounters[level];
    if (inner && !array.reversed && offset != 0) Add(" + {}", factor * offset);
  }

  void WriteReference(Reference reference) {
    const Array& array = nest_.arrays[reference.array];
    const Layout layout = nest_.LayoutOf(array);
    const int folded = LastFoldedAxis(array);
    Add("a{}[", reference.array);
    for (int axis = 0; axis < std::ssize(array.axes); axis++) {
      if (axis > 0) out_ += axis <= folded ? " + " : "][";
      const int level = array.axes[axis];
      const int64_t unit = Unit(array, layout, std::max(axis, folded));
      WriteTerm(array, level, layout.pitches[level] / unit, reference.offset);
    }
    out_ += ']';
  }

  static char InputName(int input) { return "xyz"[input]; }

  void WriteValue(const Statement& statement, int number) {
    const size_t start = out_.size();
    Add("x{}", number);
    int precedence = 2;
    for (const Operation& operation : statement.operations) {
      if (Precedence(operation.symbol) > precedence ||
          (operation.symbol == '^' && precedence == 1)) {
        out_.insert(start, 1, '(');
        out_ += ')';
      }
      precedence = Precedence(operation.symbol);
      if (operation.input >= 0) {
        Add(" {} {}{}", operation.symbol, InputName(operation.input), number);
      } else if (statement.type->is_float) {
        Add(" {} {}.{:04}{}", operation.symbol, operation.constant / 16,
            operation.constant % 16 * 625, statement.type->bytes == 4 ? "f" : "");
      } else {
        Add(" {} {}", operation.symbol, operation.constant);
      }
    }
  }

  // True of half the elements.
  void WriteCondition(const Statement& statement, int number) {
    Add("x{} {}", number, nest_.arrays[statement.inputs[0].array].type->is_float ? "< 1" : "> 32");
  }

  void WriteStatement(const Statement& statement, int number) {
    Indent(nest_.depth);
    out_ += statement.type->arithmetic;
    for (int input = 0; input < std::ssize(statement.inputs); input++) {
      Add("{} {}{} = ", input > 0 ? "," : "", InputName(input), number);
      WriteReference(statement.inputs[input]);
    }
    out_ += ";\n";

    Indent(nest_.depth);
    Add("{} v{} = ", statement.type->arithmetic, number);
    if (statement.guard == Guard::kSelect) {
      WriteCondition(statement, number);
      Add(" ? x{} : ", number);
    }
    WriteValue(statement, number);
    out_ += ";\n";

    Indent(nest_.depth);
    if (statement.guard == Guard::kIf) {
      out_ += "if (";
      WriteCondition(statement, number);
      out_ += ") ";
    }
    WriteStore(statement, number);
  }

  void WriteStore(const Statement& statement, int number) {
    if (statement.IsReduction()) {
      if (statement.kind == Kind::kSum) return Add("s{0} += v{0};\n", number);
      return Add("s{0} = v{0} > s{0} ? v{0} : s{0};\n", number);
    }
    WriteReference(statement.target);
    out_ += statement.kind == Kind::kUpdate ? " += " : " = ";
    if (statement.kind == Kind::kRecurrence) {
      WriteReference(statement.carried);
      out_ += " + ";
    }
    Add("v{};\n", number);
  }

  const Nest& nest_;
  std::string& out_;
  std::vector<const Statement*> statements_;
};

}  // namespace

std::string NoiseValue(const Type& type, size_t array) {
  return fmt::format("noise(n + {}){}", 1000 * array, type.is_float ? " / 64.0f + 0.5f" : " + 1");
}

void AppendSource(const Nest& nest, std::string& out) { Writer(nest, out).Write(); }

}  // namespace simdgym::gems
