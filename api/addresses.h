// Network addresses as users write them.
#pragma once

#include <string>
#include <string_view>

#include "support/errors.h"

namespace simdgym {

inline constexpr std::string_view kUnixScheme = "unix:";

struct HostAndPort {
  static absl::StatusOr<HostAndPort> Parse(std::string_view address);

  bool IsLoopback() const;

  /// An IPv6 address has no brackets here.
  std::string host;
  int port;
};

}  // namespace simdgym
