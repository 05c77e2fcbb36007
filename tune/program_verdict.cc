#include "tune/program_verdict.h"

#include <sys/wait.h>

namespace simdgym::tune {
namespace {

// With its arguments known, an inlined function is other code. Gains of up to 10% have turned into
// losses there.
constexpr double kGainThatOutlastsInlining = 1.25;

// A change of the code's layout alone can move a program's time by nearly this much.
constexpr double kVisibleShare = 0.03;

Remark Objection(std::string text) { return {std::move(text), true}; }

}  // namespace

internal::Speedup SpeedupOf(const v1::Result& result) {
  internal::Speedup speedup;
  speedup.set_speedup(result.speedup());
  speedup.set_low(result.speedup_low());
  speedup.set_high(result.speedup_high());
  return speedup;
}

std::string TooLongToCheck() {
  return fmt::format("the program runs for over {} s, too long to check; give it a smaller input",
                     kMaxRunSeconds);
}

std::string ObjectionToSpeed(const internal::Speedup& program, const Evidence& evidence) {
  if (program.high() < 1 || program.speedup() < kSlower) return "the patched program is slower";
  const bool shows_gain = program.low() > 1;
  if (evidence.has_new_loops) {
    // The clocks around the nests change the code, and so a gain may be only theirs.
    const bool is_refuted = !shows_gain && evidence.saved_share >= kVisibleShare &&
                            program.high() * (1 - evidence.saved_share) < 1;
    return is_refuted ? "the new loops were faster with timing code around them, but the plain "
                        "build shows no gain"
                      : "";
  }
  if (!shows_gain && evidence.was_chosen_by_program)
    return "the gain did not hold when it was measured again";
  if (!evidence.matches_server && (!shows_gain || program.speedup() * kSlower < 1)) {
    return "the program gains nothing in your build; try an input on which the function takes more "
           "of the time";
  }
  if (!shows_gain && evidence.is_specialized &&
      evidence.function_speedup < kGainThatOutlastsInlining) {
    return "clang inlines or specializes the function, which can undo a gain this small, and the "
           "program "
           "shows none; try an input on which the function takes more of the time";
  }
  return "";
}

Remark JudgeOutput(const Comparison& comparison, const std::function<bool()>& may_reorder) {
  using Kind = OutputVerdict::Kind;
  const auto& [kind, name, example] = comparison.output;
  if (WIFSIGNALED(comparison.wait_status))
    return Objection(
        "the original program does not run to its end, so its output cannot be compared");
  if (!comparison.ends_alike)
    return Objection("the patched program's output differs in its exit status");
  if (kind == Kind::kSame) return {"the program's output is the same"};
  if (kind == Kind::kSameWhereStable) {
    return {fmt::format(
        "the program's output is the same, except for words in {} that change on every run", name)};
  }
  if (kind == Kind::kNoOutput) {
    return {
        "the program's output is empty, so only its exit status and the function's own output "
        "were compared"};
  }
  if (may_reorder()) {
    return {
        "the program's output differs, since floats are reordered; the function's own is within "
        "its rounding error"};
  }
  if (kind == Kind::kDifferent)
    return Objection("the patched program's output differs in " + name +
                     (example.empty() ? "" : ": " + example));
  return Objection(
      fmt::format("cannot compare the outputs, since {} differs "
                  "between any two runs. Have the program print a result that repeats",
                  name));
}

}  // namespace simdgym::tune
