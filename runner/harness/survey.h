// Counts the work of each call of the kernel, while the program runs as usual.
#pragma once

#include "runner/harness/protocol.h"

namespace simdgym::harness {

void StartSurvey(const StartRequest& request);

/// The kernel has been called.
void BeginSurveyedCall();

}  // namespace simdgym::harness
