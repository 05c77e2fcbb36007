#include "runner/host.h"

#include <sys/wait.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <csignal>

#include "api/bundle_rules.h"
#include "runner/problem_text.h"

namespace simdgym {
namespace {

using harness::Operation;
using harness::Problem;
using harness::Reply;
using harness::Request;

// A variant may take this many times as long as the baseline, and always the minimum.
constexpr double kVariantSlowdownLimit = 50;
constexpr double kMinVariantLimitS = 2;
// The harness keeps its own time limits. The server's are for when the kernel has broken it; they
// allow for the many calls that one request may make.
constexpr double kCallsPerRequest = 16;

bool WasStopped(const absl::Status& status) {
  return absl::IsCancelled(status) || absl::IsFailedPrecondition(status);
}

// The harness shares its process with the kernel, so nothing that it says is taken on trust.
bool IsPossible(const Sample& sample) {
  const auto is_time = [](double ns) { return std::isnormal(ns) && ns > 0; };
  return is_time(sample.baseline_ns) && is_time(sample.variant_ns) &&
         std::isnormal(sample.baseline_ns / sample.variant_ns) && std::isfinite(sample.probe) &&
         std::isfinite(sample.throttle);
}

std::string ImportName(std::string_view image, int64_t index) {
  const auto header = harness::Take<harness::ImageHeader>(image);
  image.remove_prefix(header.content_bytes + header.fixup_count * sizeof(harness::Fixup));
  for (index = std::min(index, std::ssize(image)); index > 0; --index)
    image.remove_prefix(image.find('\0') + 1);
  return std::string(image.substr(0, image.find('\0')));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Host>> Host::Start(const HostSpec& spec, ScratchDirectory directory,
                                                  int core, const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(std::unique_ptr<Host> host,
                   Capture(spec, std::move(directory), core, cancelled));
  RETURN_IF_ERROR(host->RunBaseline(cancelled));
  return host;
}

absl::StatusOr<std::unique_ptr<Host>> Host::Capture(const HostSpec& spec,
                                                    ScratchDirectory directory, int core,
                                                    const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(ProgramProcess program,
                   ProgramProcess::Start(spec.program.executable(), spec.bundle, spec.limits,
                                         harness::Purpose::kCapture, std::move(directory), core));
  std::unique_ptr<Host> host(new Host(spec, std::move(program)));
  RETURN_IF_ERROR(host->AwaitCapture(cancelled));
  return host;
}

size_t Host::BytesHeld() const {
  return ResidentBytes(pid()) + MeasureFiles(pid(), program_.directory()).bytes;
}

void Host::SetPaused(bool paused) const {
  if (pid() != 0) kill(pid(), paused ? SIGSTOP : SIGCONT);
}

absl::Status Host::AwaitCapture(const Cancelled& cancelled) {
  const auto message = program_.Receive(SecondsFromNow(spec_.limits.seconds), cancelled);
  if (WasStopped(message.status())) return message.status();
  if (absl::IsDeadlineExceeded(message.status())) return Unusable("{}", program_.TooSlowText());
  Reply reply{.problem = Problem::kNotCalled};
  if (message.ok() && message->size() == sizeof reply) {
    std::string_view bytes = *message;
    reply = harness::Take<Reply>(bytes);
  }
  if (reply.problem == Problem::kNone) return absl::OkStatus();
  if (reply.problem == Problem::kNotCalled) return program_.ExplainEarlyEnd(reply.number);
  return Unusable("{} cannot be replayed: {}", KernelText(spec_.bundle), Describe(reply, 0));
}

absl::Status Host::LoadBaseline(const Cancelled& cancelled) {
  RETURN_IF_ERROR(Load(abi::Slot::kBaseline, spec_.program.baseline().image(), cancelled));
  return Load(abi::Slot::kTracer, spec_.program.tracer_image(), cancelled);
}

absl::Status Host::RunBaseline(const Cancelled& cancelled) {
  RETURN_IF_ERROR(LoadBaseline(cancelled));
  const double limit = spec_.limits.seconds;
  ASSIGN_OR_RETURN(const auto reply,
                   Exchange({.operation = Operation::kRunBaseline, .time_limit_s = limit}, {},
                            limit * kCallsPerRequest, cancelled));
  if (reply.problem != Problem::kNone) {
    return Unusable("{} cannot be replayed: {}", KernelText(spec_.bundle), Describe(reply, limit));
  }
  variant_limit_s_ =
      std::max(kMinVariantLimitS, kVariantSlowdownLimit * std::min(limit, reply.baseline_ns / 1e9));
  return absl::OkStatus();
}

absl::Status Host::Load(abi::Slot slot, const std::string& image, const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const auto reply, Exchange({.operation = Operation::kLoad, .slot = slot}, image,
                                              spec_.limits.seconds, cancelled));
  if (reply.problem == Problem::kUnknownSymbol) {
    return Unusable(
        "the function needs '{}', which the program does not have; is a library missing?",
        ImportName(image, reply.number));
  }
  if (reply.problem != Problem::kNone) return Fault("loading failed: {}", Describe(reply, 0));
  return absl::OkStatus();
}

absl::StatusOr<Verdict> Host::Verify(const internal::LinkedVariant& variant,
                                     const Cancelled& cancelled) {
  RETURN_IF_ERROR(Load(abi::Slot::kVariant, variant.image(), cancelled));
  return Judge(Exchange({.operation = Operation::kVerify,
                         .time_limit_s = variant_limit_s_,
                         .may_round_differently = variant.report().may_round_differently()},
                        {}, variant_limit_s_ * kCallsPerRequest, cancelled));
}

absl::StatusOr<Verdict> Host::Measure(Request request, const Pause& pause,
                                      std::vector<Sample>& samples, const Cancelled& cancelled) {
  request.time_limit_s = variant_limit_s_;
  const double seconds = request.goal.budget_ns / 1e9 + variant_limit_s_ * kCallsPerRequest;
  Clock::time_point deadline = SecondsFromNow(seconds);
  for (; !cancelled(); request.operation = Operation::kResume) {
    if (Clock::now() > deadline) return Judge(Reply{.problem = Problem::kTimeLimit});
    absl::StatusOr<Verdict> verdict = Judge(Exchange(request, {}, seconds, cancelled));
    if (!verdict.ok() || verdict->outcome != v1::Result::OK) return verdict;
    samples.resize(reply_payload_.size() / sizeof(Sample));
    if (!samples.empty()) {
      std::memcpy(samples.data(), reply_payload_.data(), samples.size() * sizeof(Sample));
      reply_payload_ = std::string();
      if (std::ranges::all_of(samples, IsPossible)) return verdict;
      return Unusable("the program has overwritten its own measurements");
    }
    ASSIGN_OR_RETURN(const bool may_wait, pause());
    if (request.goal.waits) deadline = SecondsFromNow(seconds);
    request.goal.waits &= may_wait;
  }
  return CancelledError();
}

absl::StatusOr<Reply> Host::Exchange(const Request& request, std::string_view payload,
                                     double seconds, const Cancelled& cancelled) {
  std::string sent;
  harness::Append(sent, request);
  const absl::Status status = program_.process().channel().Send(sent.append(payload), cancelled);
  if (!status.ok()) return absl::IsCancelled(status) ? status : KilledError();
  const auto message = program_.Receive(SecondsFromNow(seconds), cancelled);
  if (WasStopped(message.status())) return message.status();
  if (absl::IsDeadlineExceeded(message.status())) return Reply{.problem = Problem::kTimeLimit};
  if (!message.ok() || message->size() < sizeof(Reply)) {
    const int end = program_.process().Stop(Subprocess::kGraceToEnd);
    if (KilledFromOutside(end)) return KilledError();
    return Reply{.problem = Problem::kSignal, .number = WIFSIGNALED(end) ? WTERMSIG(end) : SIGABRT};
  }
  std::string_view rest = *message;
  const auto reply = harness::Take<Reply>(rest);
  reply_payload_ = rest;
  return reply;
}

absl::StatusOr<Verdict> Host::Judge(const absl::StatusOr<Reply>& reply) const {
  RETURN_IF_ERROR(reply.status());
  if (reply->problem == Problem::kNone) return Verdict{};
  const std::string detail = Describe(*reply, variant_limit_s_);
  switch (reply->problem) {
    case Problem::kWrongOutput:
    case Problem::kWrongWhenTimed:
    case Problem::kFloatControl:
      return Verdict{v1::Result::WRONG_OUTPUT, detail};
    case Problem::kTimeLimit:
      return Verdict{v1::Result::TIMED_OUT, detail};
    case Problem::kUnrepeatable:
    case Problem::kOutOfMemory:
      return Unusable("{} cannot be replayed: {}", KernelText(spec_.bundle), detail);
    default:
      return Verdict{v1::Result::CRASHED, detail};
  }
}

std::string Host::Describe(const Reply& reply, double time_limit_s) const {
  return DescribeProblem(reply, spec_.program, time_limit_s, spec_.limits.memory_mb);
}

}  // namespace simdgym
