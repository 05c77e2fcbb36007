// What the server has done, for Prometheus. docs/server.md lists the metrics.
#pragma once

#include <memory>
#include <string>

#include "simdgym/v1/episode.pb.h"
#include "support/errors.h"

namespace simdgym {

/// Thread-safe.
class Metrics {
 public:
  Metrics();
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;
  ~Metrics();

  /// Serves /metrics over HTTP while this object lives. Returns the port.
  absl::StatusOr<int> Expose(const std::string& address);

  void CallStarted();
  void CallEnded(const char* method, absl::StatusCode code, double seconds);
  void StepEnded(const v1::Result& result);
  void StepFailed(absl::StatusCode code);

 private:
  struct State;
  const std::unique_ptr<State> state_;
};

}  // namespace simdgym
