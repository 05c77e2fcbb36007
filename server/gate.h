// What every call goes through: the token, the queue's limit, the log and the metrics.
#pragma once

#include <atomic>
#include <functional>

#include "server/access.h"
#include "server/metrics.h"
#include "simdgym/v1/gym.pb.h"

namespace simdgym {

/// Thread-safe.
class Gate {
 public:
  Gate(const Access& access, Metrics& metrics, const v1::ServerInfo& info, int queue_limit);

  /// `kernel` is what the call is about, if anything.
  grpc::Status Run(grpc::ServerContext& call, const char* method, const std::string& kernel,
                   const std::function<absl::Status()>& answer);

  void Count(const absl::StatusOr<v1::StepResponse>& step);
  /// Run sees only the end of a batch.
  void Count(const v1::StepBatchRequest& batch, const v1::StepBatchResponse::Item& item);

 private:
  const Access& access_;
  Metrics& metrics_;
  const std::string platform_;
  const int queue_limit_;
  std::atomic<int> under_way_ = 0;
};

}  // namespace simdgym
