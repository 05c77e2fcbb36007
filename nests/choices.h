// What an agent is told of one loop, and what each of its actions would add to the schedule.
#pragma once

#include "nests/analysis.h"

namespace simdgym::nests {

/// Of the loop around `statement`, with no choices yet.
v1::Focus DescribeLoop(size_t statement, const Node& root, const Analysis& analysis);

/// `action` is a step for the loops L0, L1 and so on around `statement`, as an ActionSpace has it.
v1::Focus::Choice ChoiceFor(const std::string& action, size_t statement, const Node& root,
                            bool is_rewritten, const Analysis& analysis);

}  // namespace simdgym::nests
