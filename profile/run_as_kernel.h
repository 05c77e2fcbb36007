// What a kernel needs in order to repeat one traced process.
#pragma once

#include "profile/traced_run.h"
#include "simdgym/v1/kernel.pb.h"

namespace simdgym::profile {

/// Adds the program's folder, arguments, input and libraries. kFailedPrecondition if it cannot be
/// repeated.
absl::Status AddRun(const TracedProgram& program, v1::KernelSource& source);

/// What its user should know of how it ran, or nothing.
std::string NoteOnRun(const TracedProgram& program);

}  // namespace simdgym::profile
