// Whether the runs of a whole program, with and without a patch, speak for the patch.
#pragma once

#include <functional>

#include "tune/comparison.h"

namespace simdgym::tune {

/// A program is slower if its interval says so, or if it seems to be by this much.
inline constexpr double kSlower = 0.98;

/// What else is known of a patch's gain.
struct Evidence {
  /// Its nests have shown their gains in the user's build.
  bool has_new_loops;
  /// Of the program's time, by those gains.
  double saved_share;
  bool was_chosen_by_program;
  /// The server's times hold for the user's build.
  bool matches_server;
  /// The build inlines the function, or fits it to its calls.
  bool is_specialized;
  double function_speedup;
};

internal::Speedup SpeedupOf(const v1::Result& result);

/// The objection when Compare passes its limit.
std::string TooLongToCheck();

/// Empty if there is none.
std::string ObjectionToSpeed(const internal::Speedup& program, const Evidence& evidence);

struct Remark {
  std::string text;
  bool is_objection = false;
};

/// `may_reorder` is called only if the outputs are not alike.
Remark JudgeOutput(const Comparison& comparison, const std::function<bool()>& may_reorder);

}  // namespace simdgym::tune
