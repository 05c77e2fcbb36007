// An evaluation as files for a paper. Each covers the second sweep too, if there is one.
#pragma once

#include <string>

#include "simdgym/internal/reports.pb.h"

namespace simdgym::sweep {

/// A row for each machine, group and policy.
std::string ScoresCsv(const internal::Evaluation& evaluation);
/// A row for each machine, kernel and policy.
std::string KernelsCsv(const internal::Evaluation& evaluation);
std::string TestsCsv(const internal::Evaluation& evaluation);
/// A tabular for all kernels, which needs the package booktabs.
std::string ScoresLatex(const internal::Evaluation& evaluation);

}  // namespace simdgym::sweep
