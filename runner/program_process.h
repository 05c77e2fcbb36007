// A kernel's program, running confined in a folder of its own.
#pragma once

#include "runner/harness/protocol.h"
#include "runner/sandbox.h"
#include "support/files.h"
#include "support/subprocess.h"

namespace simdgym {

struct RunLimits {
  /// For the program to reach the call, and for one call of the baseline.
  double seconds = 30;
  uint64_t memory_mb = 4096;
  Sandbox sandbox = {};
};

/// The fault of a program that got SIGKILL or SIGTERM.
absl::Status KilledError();

class ProgramProcess {
 public:
  /// `bundle` and `limits` must outlive the result.
  static absl::StatusOr<ProgramProcess> Start(const std::filesystem::path& executable,
                                              const v1::Bundle& bundle, const RunLimits& limits,
                                              harness::Purpose purpose, ScratchDirectory directory,
                                              int core);

  Subprocess& process() { return process_; }
  const Subprocess& process() const { return process_; }
  const std::filesystem::path& directory() const { return directory_.path(); }
  const v1::Bundle& bundle() const { return bundle_; }
  const RunLimits& limits() const { return limits_; }

  /// As Channel::Receive, but a program that passes its limits gives kFailedPrecondition.
  absl::StatusOr<std::string> Receive(Clock::time_point deadline, const Cancelled& cancelled);

  /// For a program that has ended after this many calls, without reaching the captured one.
  absl::Status ExplainEarlyEnd(int64_t calls);

  /// Says that the time limit passed before the captured call.
  std::string TooSlowText() const;

 private:
  ProgramProcess(const v1::Bundle& bundle, const RunLimits& limits, ScratchDirectory directory,
                 Subprocess process)
      : bundle_(bundle),
        limits_(limits),
        directory_(std::move(directory)),
        process_(std::move(process)) {}

  const v1::Bundle& bundle_;
  const RunLimits& limits_;
  ScratchDirectory directory_;
  Subprocess process_;
};

}  // namespace simdgym
