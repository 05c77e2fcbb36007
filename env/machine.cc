#include "env/machine.h"

#include <unistd.h>

#include <fstream>

#include "support/arch.h"
#include "support/files.h"

namespace simdgym {
namespace {

std::string CpuInfoField(std::string_view name) {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with(name) && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "";
}

}  // namespace

std::filesystem::path CoreDirectory(int core) {
  return fmt::format("/sys/devices/system/cpu/cpu{}", core);
}

std::string CpuName() { return CpuInfoField("model name"); }

std::string CacheSizes(int core) {
  std::string sizes;
  for (int index = 0;; ++index) {
    const std::string size =
        ReadFirstLine(CoreDirectory(core) / fmt::format("cache/index{}/size", index));
    if (size.empty()) return sizes;
    sizes.append("-").append(size);
  }
}

CacheShape HostCache() {
  const long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  const long line = sysconf(_SC_LEVEL2_CACHE_LINESIZE);
  if (bytes <= 0 || line <= 0) return {512 << 10, 64};
  return {static_cast<uint64_t>(bytes), static_cast<uint64_t>(line)};
}

std::string CpuIdentity(int core) { return arch::CpuSignature() + CacheSizes(core); }

std::vector<std::string> TimingAdvice(int core, bool only_core) {
  std::vector<std::string> advice;
  if (only_core) {
    advice.emplace_back(
        "The server has one core, so clients and other programs interrupt timing. "
        "Give it two.");
  }
  if (CpuInfoField("flags").find(" hypervisor") != std::string::npos) {
    advice.emplace_back(
        "This is a virtual machine, and other guests may use the timing core's "
        "other hardware thread. Dedicated cores are quieter.");
  }
  const std::string siblings = ReadFirstLine(CoreDirectory(core) / "topology/thread_siblings_list");
  if (siblings.find_first_of(",-") != std::string::npos) {
    advice.push_back(fmt::format(
        "CPUs {} share one core. Keep other programs off them with taskset, or turn SMT off.",
        siblings));
  }
  const std::string governor = ReadFirstLine(CoreDirectory(core) / "cpufreq/scaling_governor");
  if (!governor.empty() && governor != "performance") {
    advice.push_back(fmt::format(
        "The frequency governor is '{}'. Try `cpupower frequency-set -g performance`.", governor));
  }
  if (!arch::kHasQuietProbe) {
    advice.emplace_back(
        "There is no quiet-core probe for this CPU, so every sample counts as "
        "quiet. Confirm close results with --confirm.");
  }
  return advice;
}

}  // namespace simdgym
