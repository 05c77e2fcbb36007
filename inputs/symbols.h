// The names that every program gets from the C and C++ runtimes.
#pragma once

#include <string>

namespace simdgym {

bool IsRuntimeFunction(const std::string& symbol);

/// Not `index` or `exp`: old programs give such names to variables of their own.
bool IsRuntimeVariable(const std::string& symbol);

}  // namespace simdgym
