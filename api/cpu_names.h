// The names by which people know CPUs.
#pragma once

#include <string>

namespace simdgym {

/// "Zen 3" or "Ice Lake", from a ServerInfo's `cpu_identity`. An unknown CPU gets `otherwise`.
std::string CpuNameOf(const std::string& identity, const std::string& otherwise);

}  // namespace simdgym
