#include "env/throttle_lifter.h"

#include <sched.h>

#include "env/core_lock.h"
#include "support/arch.h"
#include "support/subprocess.h"

namespace simdgym {
namespace {

constexpr double kMaxSeconds = 0.03;
constexpr int kPushesPerLook = 20;

}  // namespace

ThrottleLifter::ThrottleLifter() {
  if (arch::HasThrottle()) thread_ = std::jthread(std::bind_front(&ThrottleLifter::Work, this));
}

ThrottleLifter::~ThrottleLifter() {
  thread_.request_stop();
  Stop();
}

void ThrottleLifter::Order(int core) {
  core_ = core;
  ++orders_;
  orders_.notify_one();
}

void ThrottleLifter::Work(const std::stop_token& stop) {
  const sched_param no_priority{};
  if (sched_setscheduler(0, SCHED_IDLE, &no_priority) != 0) return;
  for (int order = orders_; !stop.stop_requested(); order = orders_) {
    if (const int core = core_; core != kNoCore) {
      PinToCore(0, core);
      const Clock::time_point end = SecondsFromNow(kMaxSeconds);
      while (orders_ == order && Clock::now() < end && !CoreLock::IsHeld(core)) {
        for (int i = 0; i < kPushesPerLook && orders_ == order; ++i) arch::PushThrottle();
      }
    }
    orders_.wait(order);
  }
}

}  // namespace simdgym
