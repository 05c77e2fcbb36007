// Where the server may listen.
#pragma once

#include <string>

#include "support/files.h"

namespace simdgym {

/// Refuses what is not HOST:PORT or unix:PATH, a socket that another server holds, and, unless
/// `allow_remote`, a host that is not loopback.
absl::Status CheckListenAddress(const std::string& address, bool allow_remote);

/// `address` with the port that was bound, which differs if it asked for port 0.
std::string BoundAddress(const std::string& address, int port);

/// A folder for a private server's socket, whose path is short and plain enough for an address.
absl::StatusOr<ScratchDirectory> CreateSocketDirectory();

}  // namespace simdgym
