// What the server and its clients must agree on, beside the messages.
#pragma once

namespace simdgym {

inline constexpr int kMaxRpcBytes = 256 << 20;

/// Every response's first metadata names the CPU and the compiler under this key.
inline constexpr const char* kPlatformKey = "simdgym-platform";

/// An error's last metadata may hold an ErrorDetails under this key.
inline constexpr const char* kErrorDetailsKey = "simdgym-details-bin";

/// A client asks this often whether a silent server is still there.
inline constexpr int kKeepAliveMs = 30'000;

}  // namespace simdgym
