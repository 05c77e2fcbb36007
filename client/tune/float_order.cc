#include "client/tune/float_order.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

namespace simdgym::tune {
namespace {

using Texts = std::multiset<std::string>;
using Words = std::vector<std::string>;

bool OptimizesAtLinkTime(const CompileCommand& command) {
  bool does = false;
  for (const std::string& flag : command.flags) {
    if (flag == "-flto" || flag.starts_with("-flto=") || flag == "-fno-lto")
      does = flag != "-fno-lto";
  }
  return does;
}

// With the column but not the line, which a patch moves.
Texts RemarksIn(const std::string& errors) {
  Texts remarks;
  for (const std::string& line : Words(absl::StrSplit(errors, '\n'))) {
    const size_t remark = line.find(": remark: ");
    if (remark != std::string::npos) remarks.insert(line.substr(line.rfind(':', remark - 1) + 1));
  }
  return remarks;
}

// A vector math library rounds otherwise than the C library, under any flags.
bool IsLoose(const std::string& line) {
  if (!line.starts_with("  ") || line.find(" = ") == std::string::npos) return false;
  const auto has = [&](const char* text) { return line.find(text) != std::string::npos; };
  const bool computes = std::ranges::any_of(
      std::array{" fadd ", " fsub ", " fmul ", " fdiv ", " frem ", "call "}, has);
  return computes && std::ranges::any_of(std::array{" fast ", " reassoc ", " arcp ", " contract ",
                                                    " afn ", "@_ZGV", "@__svml_", "@amd_vr"},
                                         has);
}

// Up to the operands, whose numbers change with any edit.
Texts LooseOperationsIn(const std::string& ir) {
  Texts operations;
  for (const std::string& line : Words(absl::StrSplit(ir, '\n'))) {
    if (!IsLoose(line)) continue;
    const std::string operation = line.substr(line.find(" = "));
    operations.insert(operation.substr(0, operation.find('%')));
  }
  return operations;
}

}  // namespace

absl::StatusOr<FloatOrder> FloatOrderOf(const CompileCommand& command, const Overlay& overlay,
                                        const std::string& text) {
  if (OptimizesAtLinkTime(command)) {
    return Unusable(
        "with -flto, loops are inlined and vectorized by the linker, whose command is not known. "
        "Give the commands of a build without it, or allow reordering with --fp pragma");
  }
  const auto compile = [&](const char* setting) -> absl::StatusOr<Ended> {
    ASSIGN_OR_RETURN(Ended ended, overlay.Compile(command,
                                                  {"-w", "-g0", "-fno-record-command-line", "-S",
                                                   "-emit-llvm", "-o", "-", "-Rpass=loop-vectorize",
                                                   "-fno-caret-diagnostics", "-mllvm", setting},
                                                  text));
    if (ended.wait_status != 0) return Unusable("{}", FirstError(ended));
    return ended;
  };
  ASSIGN_OR_RETURN(const Ended allowed, compile("-hints-allow-reordering=true"));
  ASSIGN_OR_RETURN(const Ended forbidden, compile("-hints-allow-reordering=false"));
  FloatOrder order{allowed.output != forbidden.output, {}, LooseOperationsIn(allowed.output)};
  std::ranges::set_difference(RemarksIn(allowed.errors), RemarksIn(forbidden.errors),
                              std::inserter(order.reordered_loops, order.reordered_loops.end()));
  return order;
}

}  // namespace simdgym::tune
