// Limits that the server and its clients must agree on.
#pragma once

namespace simdgym {

inline constexpr int kMaxRpcBytes = 256 << 20;

}  // namespace simdgym
