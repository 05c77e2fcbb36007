#include "env/worker_pool.h"

#include <spdlog/spdlog.h>
#include <sys/wait.h>

#include "api/error_details.h"

namespace simdgym {
namespace {

// A worker that one large source has swollen is replaced.
constexpr size_t kMaxIdleWorkerBytes = size_t{300} << 20;
// The dynamic loader's exit status.
constexpr int kCannotLoad = 127;

// A worker waits while its linker runs, so a pause must be long to count as a stall.
constexpr double kMinStallSeconds = 5;
constexpr double kMaxStallSeconds = 60;

}  // namespace

absl::StatusOr<internal::WorkerResponse> WorkerPool::Run(const internal::WorkerRequest& request,
                                                         const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const Cores::Lease lease, cores_.LeaseForCompiling(cancelled));
  ASSIGN_OR_RETURN(const std::filesystem::path root, scratch_.Root());
  const std::string sent = request.SerializeAsString();
  int end = 0;
  // A worker may have been killed while idle, so only the death of a new one is the job's fault.
  for (const bool retrying : {false, true}) {
    ASSIGN_OR_RETURN(Subprocess worker, Take(root, /*fresh=*/retrying));
    PinToCore(worker.pid(), lease.core());
    const absl::StatusOr<std::string> message = Exchange(worker, sent, cancelled);
    if (absl::IsCancelled(message.status()) || absl::IsResourceExhausted(message.status())) {
      return message.status();
    }
    if (internal::WorkerResponse response; message.ok() && response.ParseFromString(*message)) {
      Keep(std::move(worker), root);
      if (response.error_code() == 0) return response;
      if (MentionsShortage(response.error_message())) return Fault("{}", response.error_message());
      return WithDetails(
          {static_cast<absl::StatusCode>(response.error_code()), response.error_message()},
          response.error_details());
    }
    end = worker.Stop(Subprocess::kGraceToEnd);
    spdlog::warn("a worker {}", absl::IsDeadlineExceeded(message.status())
                                    ? "stalled, and was stopped"
                                    : DescribeEnd(end));
  }
  if (KilledFromOutside(end) || (WIFEXITED(end) && WEXITSTATUS(end) == kCannotLoad))
    return Fault("a worker {}", DescribeEnd(end));
  return BadInput("the compiler crashed or ran out of memory: it {}", DescribeEnd(end));
}

absl::StatusOr<std::string> WorkerPool::Exchange(Subprocess& worker, const std::string& request,
                                                 const Cancelled& cancelled) const {
  const std::chrono::duration<double> stall(
      std::clamp(time_limit_s_, kMinStallSeconds, kMaxStallSeconds));
  const double start = CpuSeconds(worker.pid());
  double last = start;
  Clock::time_point last_progress = Clock::now();
  absl::Status reason;
  const Cancelled must_stop = [&] {
    const double used = CpuSeconds(worker.pid());
    if (std::exchange(last, used) != used) last_progress = Clock::now();
    if (used - start > time_limit_s_) {
      reason = OverLimit("compiling takes longer than the limit of {} s", time_limit_s_);
    } else if (Clock::now() - last_progress > stall) {
      reason = absl::DeadlineExceededError("stalled");
    }
    return !reason.ok() || cancelled();
  };
  absl::StatusOr<std::string> message = "";
  if (absl::Status sent = worker.channel().Send(request, must_stop); !sent.ok()) message = sent;
  if (message.ok()) message = worker.channel().Receive(Clock::time_point::max(), must_stop);
  if (!reason.ok()) return reason;
  return message;
}

absl::StatusOr<Subprocess> WorkerPool::Take(const std::filesystem::path& root, bool fresh) {
  std::unique_lock lock(mutex_);
  if (std::exchange(root_of_idle_, root) != root) idle_.clear();
  if (fresh || idle_.empty()) {
    lock.unlock();
    return Subprocess::Start(sandbox_.ForCompiler(ProgramDirectory() / "simdgym-worker", root));
  }
  Subprocess worker = std::move(idle_.back());
  idle_.pop_back();
  return worker;
}

void WorkerPool::Keep(Subprocess worker, const std::filesystem::path& root) {
  if (ResidentBytes(worker.pid()) > kMaxIdleWorkerBytes) return;
  const std::scoped_lock lock(mutex_);
  if (root == root_of_idle_) idle_.push_back(std::move(worker));
}

}  // namespace simdgym
