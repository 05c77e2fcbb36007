// Survives whatever ends a call of the kernel early.
#pragma once

#include <functional>

#include "runner/harness/protocol.h"

namespace simdgym::harness {

/// Takes over the signals of crashes, alarms and forbidden system calls, and blocks the others.
void InstallGuard();

/// Runs `body`, and says what cut it short. Destructors of its locals may never run.
Reply Guarded(double time_limit_s, const std::function<void()>& body);

/// While it is set, `handler` sees each access to protected memory first. If it returns true, the
/// access is made again.
void SetFaultHandler(bool (*handler)(const std::byte* address));

/// Cuts the guarded body short.
[[noreturn]] void Interrupt(const Reply& reply);

}  // namespace simdgym::harness
