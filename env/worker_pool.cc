#include "env/worker_pool.h"

#include <spdlog/spdlog.h>
#include <sys/wait.h>

namespace simdgym {
namespace {

// A worker that one large source has swollen is replaced.
constexpr size_t kMaxIdleWorkerBytes = size_t{300} << 20;
// The dynamic loader's exit status.
constexpr int kCannotLoad = 127;

}  // namespace

absl::StatusOr<internal::WorkerResponse> WorkerPool::Run(const internal::WorkerRequest& request,
                                                         const Cancelled& cancelled) {
  const absl::StatusOr<Cores::Lease> lease = cores_.LeaseForCompiling(cancelled);
  if (!lease.ok()) return lease.status();
  const std::string sent = request.SerializeAsString();
  int end = 0;
  // A worker may have been killed while idle, so only the death of a new one is the job's fault.
  for (const bool retrying : {false, true}) {
    absl::StatusOr<Subprocess> worker = retrying ? Subprocess::Start(worker_) : Take();
    if (!worker.ok()) return worker.status();
    PinToCore(worker->pid(), lease->core());
    worker->channel().Send(sent).IgnoreError();  // Receive notices.
    const auto message = worker->channel().Receive(SecondsFromNow(time_limit_s_), cancelled);
    if (absl::IsCancelled(message.status())) return message.status();
    if (absl::IsDeadlineExceeded(message.status())) {
      return OverLimit("compiling takes longer than the limit of {} s", time_limit_s_);
    }
    if (internal::WorkerResponse response; message.ok() && response.ParseFromString(*message)) {
      Keep(*std::move(worker));
      if (response.error_code() == 0) return response;
      return absl::Status(static_cast<absl::StatusCode>(response.error_code()),
                          response.error_message());
    }
    end = worker->Stop(Subprocess::kGraceToEnd);
    spdlog::warn("a worker {}", DescribeEnd(end));
  }
  if (KilledFromOutside(end) || (WIFEXITED(end) && WEXITSTATUS(end) == kCannotLoad))
    return Fault("a worker {}", DescribeEnd(end));
  return BadInput("the compiler crashed or ran out of memory: it {}", DescribeEnd(end));
}

absl::StatusOr<Subprocess> WorkerPool::Take() {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    lock.unlock();
    return Subprocess::Start(worker_);
  }
  Subprocess worker = std::move(idle_.back());
  idle_.pop_back();
  return worker;
}

void WorkerPool::Keep(Subprocess worker) {
  if (ResidentBytes(worker.pid()) > kMaxIdleWorkerBytes) return;
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(worker));
}

}  // namespace simdgym
