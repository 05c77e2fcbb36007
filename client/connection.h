// From an address to a channel. docs/server.md gives the forms, and the variables that it reads.
#pragma once

#include <grpcpp/channel.h>

#include <memory>
#include <string>
#include <vector>

#include "support/errors.h"

namespace simdgym {

struct Connection {
  /// Several servers share the calls in turn. Nothing is sent yet.
  static absl::StatusOr<Connection> To(const std::string& address);
  static Connection ToPrivateServer(const std::string& address);

  std::string address;
  std::shared_ptr<grpc::Channel> channel = nullptr;
  /// The header's value; empty if there is no token, or it would travel unencrypted.
  std::string authorization = {};
  /// How long to go on trying a server that has answered before.
  double retry_seconds = 0;
  /// If the address names several servers, each one's own.
  std::vector<std::string> members = {};
};

}  // namespace simdgym
