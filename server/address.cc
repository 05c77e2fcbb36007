#include "server/address.h"

#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cctype>

namespace simdgym {
namespace {

constexpr std::string_view kUnixScheme = "unix:";
constexpr size_t kMaxSocketDirectoryBytes = 90;
constexpr int kMaxPort = 65535;

absl::Status CheckSocketPath(std::string_view path) {
  if (path.starts_with("//")) path.remove_prefix(2);
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  if (path.empty() || path.size() >= sizeof address.sun_path) {
    return BadInput("a socket's path must have 1 to {} bytes", sizeof address.sun_path - 1);
  }
  path.copy(address.sun_path, path.size());
  // gRPC would unlink it, and the other server would go deaf.
  const FileDescriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (connect(probe.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) {
    return BadInput("another server is listening on {}", path);
  }
  return absl::OkStatus();
}

bool IsLoopback(const std::string& host) {
  in_addr ipv4{};
  if (inet_pton(AF_INET, host.c_str(), &ipv4) != 1) return host == "localhost" || host == "[::1]";
  return ntohl(ipv4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

}  // namespace

absl::Status CheckListenAddress(const std::string& address, bool allow_remote) {
  if (address.starts_with(kUnixScheme)) return CheckSocketPath(address.substr(kUnixScheme.size()));
  const size_t colon = address.rfind(':');
  int port = 0;
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port < 0 || port > kMaxPort) {
    return BadInput("'{}' is not an address; write HOST:PORT or unix:PATH", address);
  }
  if (!allow_remote && !IsLoopback(address.substr(0, colon))) {
    return BadInput(
        "{} is beyond loopback, and whoever reaches it can run code as this user. Add "
        "--allow-remote to accept that",
        address);
  }
  return absl::OkStatus();
}

std::string BoundAddress(const std::string& address, int port) {
  if (address.starts_with(kUnixScheme)) return address;
  return address.substr(0, address.rfind(':') + 1) + std::to_string(port);
}

absl::StatusOr<ScratchDirectory> CreateSocketDirectory() {
  absl::StatusOr<ScratchDirectory> directory = ScratchDirectory::Create();
  if (!directory.ok()) return directory;
  const std::string& path = directory->path().native();
  const bool plain = std::ranges::all_of(path, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '-' || c == '_' || c == '.';
  });
  if (plain && path.size() <= kMaxSocketDirectoryBytes) return directory;
  return ScratchDirectory::Create("/tmp");
}

}  // namespace simdgym
