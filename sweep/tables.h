// An evaluation as rows of text, for a terminal and for the report alike.
#pragma once

#include <string>
#include <vector>

#include "simdgym/internal/reports.pb.h"

namespace simdgym::sweep {

/// The first row is the header.
using Rows = std::vector<std::vector<std::string>>;

/// Every metric, for each policy.
Rows ScoreRows(const internal::Evaluation::Group& group);

/// Each policy's speedup, for each group.
Rows GroupRows(const internal::Evaluation& evaluation);

Rows TestRows(const internal::Evaluation& evaluation);

/// Each policy's speedup on both sweeps.
Rows MachineRows(const internal::Evaluation& evaluation);

std::string SummaryLine(const internal::SweepSummary& summary);

/// "Zen 3: 30 kernels".
std::string Title(const internal::Evaluation& evaluation);

/// The evaluation, and that of the second sweep if there is one.
std::vector<const internal::Evaluation*> BothOf(const internal::Evaluation& evaluation);

/// The least and the most speedup of any seed.
std::pair<double, double> SeedRange(const internal::PolicyScore& score);

/// For HTML and SVG.
std::string MarkupText(const std::string& text);

}  // namespace simdgym::sweep
