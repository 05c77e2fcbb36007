// Survives whatever ends a call of the kernel early.
#pragma once

#include <functional>

#include "runner/harness/protocol.h"

namespace simdgym::harness {

/// Takes over the signals of crashes, alarms and forbidden system calls, and blocks the others.
void InstallGuard();

/// Runs `body`, and says what cut it short. Destructors of its locals may never run.
Reply Guarded(double time_limit_s, const std::function<void()>& body);

/// Cuts the guarded body short.
[[noreturn]] void Interrupt(const Reply& reply);

}  // namespace simdgym::harness
