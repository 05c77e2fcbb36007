// What every call goes through: the token, the queue's limit, the log and the metrics.
#pragma once

#include <atomic>
#include <functional>

#include "server/access.h"
#include "server/metrics.h"
#include "simdgym/v1/gym.pb.h"

namespace simdgym {

/// Thread-safe.
class Admission {
 public:
  Admission(const Access& access, Metrics& metrics, const v1::ServerInfo& info, int queue_limit);

  /// `kernel` is what the call is about, if anything.
  grpc::Status Run(grpc::ServerContext& call, const char* method, const std::string& kernel,
                   const std::function<absl::Status()>& answer);

  void CountResult(const v1::Result& result) { metrics_.StepEnded(result); }
  void CountError(const absl::Status& status) { metrics_.StepFailed(status.code()); }
  /// Also logs it, since Run sees only the end of a batch.
  void CountErrorInBatch(const char* method, const std::string& kernel, const absl::Status& status);

 private:
  const Access& access_;
  Metrics& metrics_;
  const std::string platform_;
  const int queue_limit_;
  std::atomic<int> under_way_ = 0;
};

}  // namespace simdgym
