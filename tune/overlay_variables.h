// The environment variables by which overlay.cc instructs overlay_library.cc.
#pragma once

namespace simdgym::tune {

inline constexpr const char* kOriginalVariable = "SIMDGYM_OVERLAY_ORIGINAL";
inline constexpr const char* kReplacementVariable = "SIMDGYM_OVERLAY_REPLACEMENT";

}  // namespace simdgym::tune
