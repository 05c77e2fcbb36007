#include "api/tokens.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "support/text.h"

namespace simdgym {

absl::StatusOr<std::vector<std::string>> ParseTokens(std::string_view text,
                                                     std::string_view origin) {
  constexpr size_t kMinLength = 16;
  std::vector<std::string> tokens = absl::StrSplit(DecodeText(text), absl::ByAnyChar("\r\n"));
  for (std::string& token : tokens) absl::StripAsciiWhitespace(&token);
  std::erase_if(tokens, [](const std::string& line) { return line.empty() || line[0] == '#'; });
  if (tokens.empty()) return BadInput("{} holds no token", origin);
  for (const std::string& token : tokens) {
    if (token.size() >= kMinLength && std::ranges::all_of(token, absl::ascii_isgraph)) continue;
    return BadInput("a token in {} is not one word of at least {} ASCII characters", origin,
                    kMinLength);
  }
  return tokens;
}

}  // namespace simdgym
