#include "support/text.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <optional>

namespace simdgym {
namespace {

std::optional<std::string> Convert(std::string_view bytes, const char* from, const char* to) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<intptr_t>(converter) == -1) return std::nullopt;
  std::string text(4 * bytes.size(), '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  if (unread > 0) return std::nullopt;
  text.resize(text.size() - room);
  return text;
}

}  // namespace

bool IsUtf8(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](unsigned char c) { return c < 0x80; }) ||
         Convert(bytes, "UTF-8", "UTF-32LE").has_value();
}

std::string DecodeText(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    if (auto text = Convert(bytes, "UTF-16", "UTF-8")) return *text;
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  if (IsUtf8(bytes)) return std::string(bytes);
  if (auto text = Convert(bytes, "WINDOWS-1252", "UTF-8")) return *text;
  return Convert(bytes, "ISO-8859-1", "UTF-8").value_or("");
}

}  // namespace simdgym
