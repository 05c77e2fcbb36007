#include "runner/harness/rewrites/rewrite_requests.h"

#include "runner/harness/guard.h"

namespace simdgym::harness {
namespace {

// The heap and the spare area each get this part of the program's memory limit.
constexpr size_t kAreaDivisor = 8;

}  // namespace

RewriteRequests::RewriteRequests(Kernel& kernel, Timer& timer, std::span<std::byte> stack,
                                 size_t memory_limit_bytes)
    : kernel_(kernel),
      timer_(timer),
      area_bytes_(memory_limit_bytes / kAreaDivisor),
      scratch_(stack, area_bytes_),
      supervisor_(kernel, scratch_) {
  kernel.set_substitutes([this](std::string_view symbol, abi::Slot slot) {
    return scratch_.Substitute(symbol, slot == abi::Slot::kVariant || slot == abi::Slot::kChecked);
  });
}

Reply RewriteRequests::Serve(const Request& request, std::string_view payload,
                             std::string& answer) {
  switch (request.operation) {
    case Operation::kBeginRewrite:
      scratch_.SetStatics(payload, request.count);
      return {};
    case Operation::kFindInputs:
      kernel_.memory().CaptureInput();
      found_ = FindInputs(kernel_, scratch_, request, static_cast<int64_t>(area_bytes_));
      answer = Encode(found_.layout);
      return found_.reply;
    case Operation::kSendInput:
      answer = Encode(found_.inputs[request.count]);
      return {};
    case Operation::kUseLayout:
      checker_ = std::make_unique<RewriteChecker>(kernel_, scratch_, Decode<InputLayout>(payload));
      return {};
    case Operation::kCheckInput:
      return checker_->Check(Decode<HiddenInput>(payload), request);
    case Operation::kPrepareTiming: {
      const Reply reply = supervisor_.Prepare(*checker_, request.time_limit_s);
      if (reply.problem != Problem::kNone) return reply;
      return timer_.PlanSupervised(supervisor_, checker_->baseline_ns(), request.time_limit_s);
    }
    default:
      return Guarded(request.time_limit_s, [&] {
        supervisor_.Repeat(
            request.operation == Operation::kRepeat ? std::optional(request.slot) : std::nullopt,
            request.count);
      });
  }
}

}  // namespace simdgym::harness
