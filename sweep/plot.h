// A figure of the policies' speedups.
#pragma once

#include <string>

#include "simdgym/internal/reports.pb.h"

namespace simdgym::sweep {

/// SVG. Each policy has a row with its speedup, its interval and its seeds, on a logarithmic axis.
std::string SpeedupPlot(const internal::Evaluation& evaluation);

}  // namespace simdgym::sweep
