// Keeps an idle core's throttle lifted, which spares the next measurement there about 2 ms.
#pragma once

#include <atomic>
#include <thread>

namespace simdgym {

/// Thread-safe. Its thread runs only where nothing else wants to, and so nothing waits for it.
/// On a CPU with no throttle it does nothing.
class ThrottleLifter {
 public:
  ThrottleLifter();
  ~ThrottleLifter();

  /// Until Stop or until a server takes the core, and for no longer than a usual compile takes.
  void Start(int core) { Order(core); }
  void Stop() { Order(kNoCore); }

 private:
  static constexpr int kNoCore = -1;

  void Order(int core);
  void Work(const std::stop_token& stop);

  std::atomic<int> core_ = kNoCore;
  std::atomic<int> orders_ = 0;
  std::jthread thread_;
};

}  // namespace simdgym
