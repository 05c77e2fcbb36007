#include "server/admission.h"

#include <absl/strings/escaping.h>
#include <spdlog/spdlog.h>

#include "api/protocol.h"
#include "support/waiting.h"

namespace simdgym {
namespace {

// Clients' text must not forge a line of the log, or drive a terminal.
std::string OneLine(const std::string& text) {
  constexpr size_t kMaxBytes = 300;
  return absl::CEscape(text.substr(0, kMaxBytes));
}

void LogFailure(const char* method, const std::string& kernel, const absl::Status& status) {
  // These two are part of a client's usual course.
  if (status.ok() || absl::IsCancelled(status) || absl::IsNotFound(status)) return;
  spdlog::log(absl::IsUnavailable(status) ? spdlog::level::err : spdlog::level::info,
              "{}{}: {}: {}", method, kernel.empty() ? "" : ", kernel " + OneLine(kernel),
              absl::StatusCodeToString(status.code()), OneLine(MessageOf(status)));
}

}  // namespace

Admission::Admission(const Access& access, Metrics& metrics, const v1::ServerInfo& info,
                     int queue_limit)
    : access_(access),
      metrics_(metrics),
      platform_(absl::CEscape(fmt::format("{} on {}", info.compiler(), info.cpu_identity()))),
      queue_limit_(queue_limit) {}

grpc::Status Admission::Run(grpc::ServerContext& call, const char* method,
                            const std::string& kernel,
                            const std::function<absl::Status()>& answer) {
  Stopwatch stopwatch;
  metrics_.CallStarted();
  absl::Status status = access_.Admit(call);
  if (status.ok()) {
    call.AddInitialMetadata(kPlatformKey, platform_);
    status = ++under_way_ <= queue_limit_
                 ? answer()
                 : Fault("the server is busy: {} calls are running or waiting (--queue-limit)",
                         queue_limit_);
    --under_way_;
  }
  // The client may give up a moment before the deadline that it sent.
  if (absl::IsCancelled(status) &&
      std::chrono::system_clock::now() + kCancelPollInterval > call.deadline()) {
    status = absl::DeadlineExceededError("the call's deadline passed");
  }
  if (const auto details = status.GetPayload(kErrorDetailsKey)) {
    call.AddTrailingMetadata(kErrorDetailsKey, std::string(*details));
  }
  LogFailure(method, kernel, status);
  metrics_.CallEnded(method, status.code(), stopwatch.LapMs() / 1000);
  return {static_cast<grpc::StatusCode>(status.code()), MessageOf(status)};
}

void Admission::CountErrorInBatch(const char* method, const std::string& kernel,
                                  const absl::Status& status) {
  CountError(status);
  LogFailure(method, kernel, status);
}

}  // namespace simdgym
