#include "api/addresses.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <arpa/inet.h>

#include <algorithm>

namespace simdgym {

absl::StatusOr<HostAndPort> HostAndPort::Parse(std::string_view address) {
  constexpr int kMaxPort = 65535;
  const size_t colon = address.rfind(':');
  const std::string digits(address.substr(colon + 1));
  int port = 0;
  if (colon == std::string_view::npos || colon == 0 ||
      !std::ranges::all_of(digits, absl::ascii_isdigit) || !absl::SimpleAtoi(digits, &port) ||
      port > kMaxPort) {
    return BadInput("'{}' is not an address; write HOST:PORT or unix:PATH", address);
  }
  std::string_view host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return HostAndPort{std::string(host), port};
}

bool HostAndPort::IsLoopback() const {
  if (in6_addr ipv6{}; inet_pton(AF_INET6, host.c_str(), &ipv6) == 1)
    return IN6_IS_ADDR_LOOPBACK(&ipv6);
  in_addr ipv4{};
  if (inet_pton(AF_INET, host.c_str(), &ipv4) != 1) return host == "localhost";
  return ntohl(ipv4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

}  // namespace simdgym
