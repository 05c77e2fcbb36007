// The server's side of a survey; harness/survey.h is the program's.
#pragma once

#include "runner/program_process.h"
#include "simdgym/internal/records.pb.h"

namespace simdgym {

/// Gives the program's last report, and appends the libraries that it loaded to `libraries`. Past
/// the time limit with no report, the error is kDeadlineExceeded.
absl::StatusOr<internal::Survey> AwaitSurvey(ProgramProcess& program,
                                             std::vector<std::string>& libraries,
                                             const Cancelled& cancelled);

}  // namespace simdgym
