// Where the server may listen.
#pragma once

#include <string>

#include "support/files.h"

namespace simdgym {

/// Whether it is well formed, and not another server's socket.
absl::Status CheckListenAddress(const std::string& address);

/// `address` with the port that was bound, which differs if it asked for port 0.
std::string BoundAddress(const std::string& address, int port);

/// A folder for a private server's socket, whose path is short and plain enough for an address.
absl::StatusOr<ScratchDirectory> CreateSocketDirectory();

}  // namespace simdgym
