#include "tune/float_order.h"

#include <absl/strings/match.h>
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

// LLVM writes them as 0x3FB99999A0000000 or as 1.000000e+00.
std::set<std::string> FloatConstantsIn(const std::string& ir) {
  std::set<std::string> constants;
  for (const absl::string_view word :
       absl::StrSplit(ir, absl::ByAnyChar(" ,<>()[]\n"), absl::SkipEmpty())) {
    if (absl::StartsWith(word, "0x") || absl::StrContains(word, "e+") ||
        absl::StrContains(word, "e-0"))
      constants.emplace(word);
  }
  return constants;
}

// The fused multiply-adds of x86-64 and of Arm.
size_t FusedIn(const std::string& assembly) {
  return std::ranges::count_if(Words(absl::StrSplit(assembly, '\n')), [](const std::string& line) {
    return std::ranges::any_of(
        std::array{"\tvfm", "\tvfnm", "\tfmadd", "\tfmsub", "\tfnm", "\tfml"},
        [&](const char* start) { return line.starts_with(start); });
  });
}

}  // namespace

absl::StatusOr<FloatOrder> FloatOrderOf(const CompileCommand& command, const Overlay& overlay,
                                        const std::string& text, const ScratchDirectory& scratch) {
  if (OptimizesAtLinkTime(command)) {
    return Unusable(
        "with -flto, loops are inlined and vectorized by the linker, whose command is not known. "
        "Give the commands of a build without it, or allow reordering with --fp pragma");
  }
  // Some flags write more files beside the output.
  ASSIGN_OR_RETURN(const ScratchDirectory folder, scratch.CreateChild());
  const std::filesystem::path ir = folder.path() / "code.ll";
  const auto compile = [&](Words flags) -> absl::StatusOr<Ended> {
    flags.insert(flags.end(), {"-w", "-g0", "-fno-record-command-line", "-S", "-emit-llvm", "-o",
                               ir, "-Rpass=loop-vectorize", "-fno-caret-diagnostics"});
    ASSIGN_OR_RETURN(Ended ended, overlay.Compile(command, flags, text));
    if (ended.wait_status != 0) return Unusable("{}", FirstError(ended));
    ASSIGN_OR_RETURN(ended.output, ReadFile(ir));
    return ended;
  };
  ASSIGN_OR_RETURN(const Ended allowed, compile({}));
  ASSIGN_OR_RETURN(const Ended forbidden, compile({"-mllvm", "-hints-allow-reordering=false"}));
  FloatOrder order{allowed.output != forbidden.output, {}, LooseOperationsIn(allowed.output), {}};
  if (const std::set<std::string> constants = FloatConstantsIn(allowed.output);
      !constants.empty()) {
    ASSIGN_OR_RETURN(const Ended unfolded, compile({"-ffp-contract=off", "-fno-builtin"}));
    std::ranges::set_difference(
        constants, FloatConstantsIn(unfolded.output),
        std::inserter(order.folded_constants, order.folded_constants.end()));
  }
  std::ranges::set_difference(RemarksIn(allowed.errors), RemarksIn(forbidden.errors),
                              std::inserter(order.reordered_loops, order.reordered_loops.end()));
  return order;
}

absl::StatusOr<std::string> FlagForExactFloats(const CompileCommand& command,
                                               const Overlay& overlay, const NestVersions& versions,
                                               const ScratchDirectory& scratch, Assemblies& known) {
  if (OptimizesAtLinkTime(command)) return "-fno-lto";
  ASSIGN_OR_RETURN(const ScratchDirectory folder, scratch.CreateChild());
  const std::filesystem::path assembly = folder.path() / "code.s";
  const auto compile = [&](const std::string& text,
                           const char* flag = "-w") -> absl::StatusOr<std::string> {
    if (known.contains({text, flag})) return known.at({text, flag});
    ASSIGN_OR_RETURN(const Ended ended,
                     overlay.Compile(command,
                                     {flag, "-w", "-g0", "-fno-verbose-asm",
                                      "-fno-record-gcc-switches", "-S", "-o", assembly},
                                     text));
    if (ended.wait_status != 0) return Unusable("{}", FirstError(ended));
    ASSIGN_OR_RETURN(const std::string code, ReadFile(assembly));
    return known[{text, flag}] = code;
  };
  constexpr const char* kSafeMath = "-fno-unsafe-math-optimizations";
  constexpr const char* kNoFusing = "-ffp-contract=off";
  bool fuses = false;
  std::set<size_t> counts;
  for (const std::string& text : {versions.transformed, versions.original}) {
    ASSIGN_OR_RETURN(const std::string own, compile(text));
    if (compile(text, kSafeMath).value_or("") != own) return kSafeMath;
    fuses = fuses || compile(text, kNoFusing).value_or("") != own;
    counts.insert(FusedIn(own));
  }
  if (!fuses) return "";
  const size_t elsewhere = FusedIn(compile(versions.without).value_or(""));
  return elsewhere > 0 && counts == std::set{elsewhere} ? "" : kNoFusing;
}

}  // namespace simdgym::tune
