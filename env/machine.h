// Facts about the machine that the server runs on.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "corpus/gems/gems.h"

namespace simdgym {

/// A core's folder in /sys.
std::filesystem::path CoreDirectory(int core);

std::string CpuName();

std::string CacheSizes(int core);

/// The level 2 cache, which is the largest that a core has to itself; or else a common one.
CacheShape HostCache();

/// The core's model, instruction sets and cache sizes. Results are shared only where it is equal.
std::string CpuIdentity(int core);

/// Settings that may disturb timing on this core, each with its remedy.
std::vector<std::string> TimingAdvice(int core, bool only_core);

}  // namespace simdgym
