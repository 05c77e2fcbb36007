// Text in the encodings in which people save it.
#pragma once

#include <string>
#include <string_view>

namespace simdgym {

bool IsUtf8(std::string_view bytes);

/// UTF-8 with no byte order mark, from that, from UTF-16 with a mark, or else from Windows-1252 or
/// Latin-1.
std::string DecodeText(std::string_view bytes);

}  // namespace simdgym
