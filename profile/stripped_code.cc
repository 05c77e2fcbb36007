#include "profile/stripped_code.h"

#include <algorithm>

#include "support/files.h"

namespace simdgym::profile {
namespace {

// An object has zeros where the linker puts an address. The linker may also rewrite the instruction
// around them, which is up to this many bytes on either side.
constexpr size_t kAddressBytes = 4;
constexpr size_t kRewrittenBytes = 3;
// With fewer, another function may have the same.
constexpr size_t kLeastKnownBytes = 24;

// The parts of the code that linking leaves as they are.
std::vector<std::string_view> KnownParts(std::string_view code) {
  const std::string address(kAddressBytes, '\0');
  std::vector<std::string_view> parts;
  for (size_t begin = 0; begin < code.size();) {
    const size_t zeros = std::min(code.find(address, begin), code.size() + kRewrittenBytes);
    if (zeros > begin + kRewrittenBytes)
      parts.push_back(code.substr(begin, zeros - kRewrittenBytes - begin));
    begin = std::min(code.find_first_not_of('\0', zeros), code.size()) + 1;
  }
  return parts;
}

std::vector<size_t> PlacesOf(std::string_view code, std::string_view content) {
  const std::vector<std::string_view> parts = KnownParts(code);
  size_t known = 0;
  for (const std::string_view part : parts) known += part.size();
  if (known < kLeastKnownBytes) return {};
  const std::string_view longest = std::ranges::max(parts, {}, &std::string_view::size);
  const size_t before = longest.data() - code.data();
  std::vector<size_t> places;
  for (size_t at = content.find(longest, before); at != std::string_view::npos;
       at = content.find(longest, at + 1)) {
    const std::string_view linked = content.substr(at - before, code.size());
    const auto is_there = [&](std::string_view part) {
      return linked.substr(part.data() - code.data(), part.size()) == part;
    };
    if (linked.size() == code.size() && std::ranges::all_of(parts, is_there))
      places.push_back(at - before);
  }
  return places;
}

}  // namespace

StrippedCode::StrippedCode(std::vector<Frame>& frames) {
  for (Frame& frame : frames) {
    const bool is_systems = IsUnder(frame.module, "/usr") || !frame.module.starts_with('/');
    if (frame.symbol.empty() && !is_systems)
      modules_[frame.module].frames.emplace(frame.offset, &frame);
  }
  for (auto& [path, module] : modules_) module.content = ReadFile(path).value_or("");
}

void StrippedCode::NameBy(const DebugInfo& object) {
  for (const auto& [name, code] : object.Code()) {
    for (auto& [path, module] : modules_) {
      for (const size_t place : PlacesOf(code, module.content)) {
        const auto end = module.frames.lower_bound(place + code.size());
        for (auto each = module.frames.lower_bound(place); each != end; ++each)
          *each->second = {path, name, code.size(), each->first - place};
      }
    }
  }
}

}  // namespace simdgym::profile
