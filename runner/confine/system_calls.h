// Which system calls a process may make, by seccomp.
#pragma once

#include <sys/prctl.h>

namespace simdgym::confine {

inline bool HasSeccomp() { return prctl(PR_GET_SECCOMP) >= 0; }

/// Allows memory, clocks, threads, files and signals to itself. All else fails with ENOSYS, on
/// which the C library falls back to older calls. Returns false if the filter is not in force.
bool RestrictSystemCalls(bool may_start_processes);

}  // namespace simdgym::confine
