#include "api/cpu_names.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <cstdint>
#include <vector>

namespace simdgym {
namespace {

constexpr const char* kAmd = "AuthenticAMD";
constexpr const char* kIntel = "GenuineIntel";

struct Models {
  const char* vendor;
  uint32_t family;
  uint32_t first;
  uint32_t last;
  const char* name;
};

constexpr Models kModels[] = {
    {kAmd, 0x17, 0x00, 0x2f, "Zen"},
    {kAmd, 0x17, 0x30, 0xaf, "Zen 2"},
    {kAmd, 0x19, 0x00, 0x0f, "Zen 3"},
    {kAmd, 0x19, 0x10, 0x1f, "Zen 4"},
    {kAmd, 0x19, 0x20, 0x5f, "Zen 3"},
    {kAmd, 0x19, 0x60, 0xaf, "Zen 4"},
    {kAmd, 0x1a, 0x00, 0x4f, "Zen 5"},
    {kAmd, 0x1a, 0x60, 0x77, "Zen 5"},
    {kIntel, 6, 0x3c, 0x3c, "Haswell"},
    {kIntel, 6, 0x3f, 0x3f, "Haswell"},
    {kIntel, 6, 0x3d, 0x3d, "Broadwell"},
    {kIntel, 6, 0x4f, 0x4f, "Broadwell"},
    {kIntel, 6, 0x4e, 0x4e, "Skylake"},
    {kIntel, 6, 0x5e, 0x5e, "Skylake"},
    {kIntel, 6, 0x55, 0x55, "Skylake or Cascade Lake"},
    {kIntel, 6, 0x8e, 0x8e, "Kaby Lake"},
    {kIntel, 6, 0x9e, 0x9e, "Kaby Lake"},
    {kIntel, 6, 0x6a, 0x6c, "Ice Lake"},
    {kIntel, 6, 0x7d, 0x7e, "Ice Lake"},
    {kIntel, 6, 0x8c, 0x8d, "Tiger Lake"},
    {kIntel, 6, 0x97, 0x97, "Alder Lake"},
    {kIntel, 6, 0x9a, 0x9a, "Alder Lake"},
    {kIntel, 6, 0xb7, 0xb7, "Raptor Lake"},
    {kIntel, 6, 0xba, 0xba, "Raptor Lake"},
    {kIntel, 6, 0xbf, 0xbf, "Raptor Lake"},
    {kIntel, 6, 0xaa, 0xac, "Meteor Lake"},
    {kIntel, 6, 0x8f, 0x8f, "Sapphire Rapids"},
    {kIntel, 6, 0xcf, 0xcf, "Emerald Rapids"},
    {kIntel, 6, 0xad, 0xae, "Granite Rapids"},
};

}  // namespace

std::string CpuNameOf(const std::string& identity, const std::string& otherwise) {
  // The vendor, and then what CPUID's leaf 1 leaves in EAX.
  const std::vector<std::string> parts = absl::StrSplit(identity, '-');
  uint32_t version = 0;
  if (parts.size() < 2 || !absl::SimpleAtoi(parts[1], &version)) return otherwise;
  const uint32_t family = (version >> 8 & 0xf) + (version >> 20 & 0xff);
  const uint32_t model = (version >> 4 & 0xf) | (version >> 12 & 0xf0);
  for (const Models& models : kModels) {
    if (parts[0] == models.vendor && family == models.family && model >= models.first &&
        model <= models.last)
      return models.name;
  }
  return otherwise;
}

}  // namespace simdgym
