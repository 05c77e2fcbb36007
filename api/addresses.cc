#include "api/addresses.h"

#include <absl/strings/numbers.h>
#include <arpa/inet.h>

namespace simdgym {

absl::StatusOr<HostAndPort> HostAndPort::Parse(std::string_view address) {
  constexpr int kMaxPort = 65535;
  const size_t colon = address.rfind(':');
  int port = 0;
  if (colon == std::string_view::npos || colon == 0 ||
      !absl::SimpleAtoi(std::string(address.substr(colon + 1)), &port) || port < 0 ||
      port > kMaxPort) {
    return BadInput("'{}' is not an address; write HOST:PORT or unix:PATH", address);
  }
  std::string_view host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return HostAndPort{std::string(host), port};
}

bool HostAndPort::IsLoopback() const {
  in_addr ipv4{};
  if (inet_pton(AF_INET, host.c_str(), &ipv4) != 1) return host == "localhost" || host == "::1";
  return ntohl(ipv4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

}  // namespace simdgym
