// The flags of `simdgym serve`.
#pragma once

#include <optional>

#include "api/protocol.h"
#include "env/environment.h"
#include "server/access.h"

namespace simdgym {

struct ServerOptions {
  /// Returns the exit status if there is nothing to serve: after --help, or a bad flag.
  std::optional<int> Parse(int argc, char** argv);

  /// Whether it is safe to listen as these say, or the user has accepted the risk.
  absl::Status CheckExposure() const;

  std::string listen = "127.0.0.1:50051";
  std::string metrics;
  Access::Files access;
  bool allow_remote = false;
  bool allow_unconfined = false;
  bool verbose = false;
  bool is_private = false;
  int upload_limit_mb = kMaxRpcBytes >> 20;
  int queue_limit = 256;
  double drain_seconds = 30;
  EnvironmentOptions environment;
};

}  // namespace simdgym
