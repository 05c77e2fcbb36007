// An evaluation as rows of text, for a terminal and for the report alike.
#pragma once

#include <string>
#include <vector>

#include "simdgym/internal/reports.pb.h"

namespace simdgym::sweep {

/// The first row is the header.
using Rows = std::vector<std::vector<std::string>>;

/// Every metric, for each policy.
Rows ScoreRows(const internal::Evaluation& evaluation, const internal::Evaluation::Group& group);

/// Each policy's speedup, for each group.
Rows GroupRows(const internal::Evaluation& evaluation);

std::string SummaryLine(const internal::SweepSummary& summary);

}  // namespace simdgym::sweep
