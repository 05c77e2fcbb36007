#include "server/address.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cctype>

#include "api/addresses.h"

namespace simdgym {
namespace {

constexpr size_t kMaxSocketDirectoryBytes = 90;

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

}  // namespace

absl::Status CheckListenAddress(const std::string& address) {
  if (address.starts_with(kUnixScheme)) return CheckSocketPath(address.substr(kUnixScheme.size()));
  return HostAndPort::Parse(address).status();
}

std::string BoundAddress(const std::string& address, int port) {
  if (address.starts_with(kUnixScheme)) return address;
  return address.substr(0, address.rfind(':') + 1) + std::to_string(port);
}

absl::StatusOr<ScratchDirectory> CreateSocketDirectory() {
  ASSIGN_OR_RETURN(ScratchDirectory directory, ScratchDirectory::Create());
  const std::string& path = directory.path().native();
  const bool plain = std::ranges::all_of(path, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '-' || c == '_' || c == '.';
  });
  if (plain && path.size() <= kMaxSocketDirectoryBytes) return directory;
  return ScratchDirectory::Create("/tmp");
}

}  // namespace simdgym
