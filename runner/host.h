// A kernel's program, stopped at the captured call, as the server sees it.
#pragma once

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "runner/harness/protocol.h"
#include "runner/program_process.h"
#include "runner/statistics.h"
#include "simdgym/internal/worker.pb.h"

namespace simdgym {

struct HostSpec {
  v1::Bundle bundle;
  internal::Program program;
  RunLimits limits;
};

/// What became of a variant. After any outcome but OK the Host must not be used again.
struct Verdict {
  v1::Result::Outcome outcome = v1::Result::OK;
  std::string detail = {};
};

/// Not thread-safe. An error is either a fault (kUnavailable), or says why the kernel cannot be
/// replayed (kFailedPrecondition); the Host must not be used after one.
class Host {
 public:
  /// Runs the program in `directory` up to the call, and then the baseline. `spec` must outlive the
  /// Host.
  static absl::StatusOr<std::unique_ptr<Host>> Start(const HostSpec& spec,
                                                     ScratchDirectory directory, int core,
                                                     const Cancelled& cancelled);

  /// Only runs the program up to the call; see rewrite_host.h.
  static absl::StatusOr<std::unique_ptr<Host>> Capture(const HostSpec& spec,
                                                       ScratchDirectory directory, int core,
                                                       const Cancelled& cancelled);

  const HostSpec& spec() const { return spec_; }
  pid_t pid() const { return program_.process().pid(); }
  /// A random number, since pids are used again.
  uint64_t id() const { return id_; }
  bool HasEnded() const { return program_.process().HasEnded(); }

  /// In memory and in files.
  size_t BytesHeld() const;

  /// While it is kept for later, so that no kernel can disturb another's timing.
  void SetPaused(bool paused) const;

  /// Loads a variant, runs it once and compares its output with the baseline's.
  absl::StatusOr<Verdict> Verify(const internal::LinkedVariant& variant,
                                 const Cancelled& cancelled);

  /// Called while the process pauses, whenever its core has not been quiet. It says whether a
  /// measurement that waits for quiet should go on waiting.
  using Pause = std::function<absl::StatusOr<bool>()>;
  /// Times the variant that was last verified. `request` has the settings.
  absl::StatusOr<Verdict> Measure(harness::Request request, const Pause& pause,
                                  std::vector<Sample>& samples, const Cancelled& cancelled);

  /// With its tracer.
  absl::Status LoadBaseline(const Cancelled& cancelled);
  absl::Status Load(abi::Slot slot, const std::string& image, const Cancelled& cancelled);
  /// A process that dies or hangs gives a Reply too, unless it was killed from outside.
  absl::StatusOr<harness::Reply> Exchange(const harness::Request& request, std::string_view payload,
                                          double seconds, const Cancelled& cancelled);
  /// What followed the last Reply.
  const std::string& reply_payload() const { return reply_payload_; }
  /// For one call.
  void set_variant_limit_s(double seconds) { variant_limit_s_ = seconds; }
  std::string Describe(const harness::Reply& reply) const {
    return Describe(reply, variant_limit_s_);
  }

 private:
  Host(const HostSpec& spec, ProgramProcess program) : spec_(spec), program_(std::move(program)) {}

  absl::Status AwaitCapture(const Cancelled& cancelled);
  absl::Status RunBaseline(const Cancelled& cancelled);
  absl::StatusOr<Verdict> Judge(const absl::StatusOr<harness::Reply>& reply) const;
  std::string Describe(const harness::Reply& reply, double time_limit_s) const;

  const HostSpec& spec_;
  ProgramProcess program_;
  const uint64_t id_ = std::random_device()();
  double variant_limit_s_ = 0;
  std::string reply_payload_;
};

}  // namespace simdgym
