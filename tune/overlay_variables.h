// How the overlay's library learns what to show.
#pragma once

namespace simdgym::tune {

/// A folder with a file "DEVICE-INODE" for each one that is to be replaced.
inline constexpr const char* kReplacementsVariable = "SIMDGYM_OVERLAY";

}  // namespace simdgym::tune
