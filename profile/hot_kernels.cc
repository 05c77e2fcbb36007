#include "profile/hot_kernels.h"

#include "api/variants.h"

namespace simdgym::profile {
namespace {

// A search times hundreds of calls.
constexpr double kLongCallSeconds = 0.05;
// Much of such a call is the call itself.
constexpr double kShortCallSeconds = 1e-6;

}  // namespace

std::string NameOf(const v1::SourceLoop& loop) {
  return fmt::format("{}:{}", std::filesystem::path(loop.file()).filename().string(), loop.line());
}

absl::StatusOr<HotKernels::Loaded> HotKernels::LoadLoop(size_t loop) {
  v1::Kernel kernel;
  ASSIGN_OR_RETURN(*kernel.mutable_source(), profile_.loops[loop].source);
  kernel.set_name(NameOf(profile_.loops[loop].place));
  tell_("capturing the input of " + kernel.name());
  RETURN_IF_ERROR(client_.Load(kernel.source(), kernel).status());
  if (kernel.synthetic_inputs() || !kernel.reason().empty()) {
    // Counting makes a program slow, and its first call may still be in reach.
    kernel.clear_id();
    kernel.mutable_source()->set_call(1);
    RETURN_IF_ERROR(client_.Load(kernel.source(), kernel).status());
  }
  if (kernel.synthetic_inputs())
    return Unusable("no source in the compile commands defines its program's main");
  v1::ListLoopsRequest loops;
  loops.set_kernel(kernel.id());
  *loops.mutable_compile() = settings_;
  ASSIGN_OR_RETURN(const v1::ListLoopsResponse listing, client_.ListLoops(loops));
  v1::EvaluateRequest baseline;
  baseline.set_kernel(kernel.id());
  *baseline.mutable_compile() = settings_;
  ASSIGN_OR_RETURN(const v1::Result result, client_.Evaluate(baseline));
  RETURN_IF_ERROR(LoopsToHint(listing).status());
  return Loaded{kernel, result.baseline_ns() / 1e9};
}

absl::StatusOr<HotKernel> HotKernels::Load(const std::vector<size_t>& nest) {
  absl::StatusOr<HotKernel> chosen;
  for (const size_t loop : nest) {
    if (!tried_.contains(loop)) tried_[loop] = LoadLoop(loop);
    const absl::StatusOr<Loaded>& loaded = tried_[loop];
    if (ExitStatusOf(loaded.status()) == 1) return loaded.status();
    if (chosen.ok() && (!loaded.ok() || loaded->call_seconds < kShortCallSeconds)) break;
    if (!loaded.ok()) {
      const std::string message = MessageOf(loaded.status());
      chosen = Unusable("{}", message.substr(0, message.find('\n', message.find('\n') + 1)));
      continue;
    }
    chosen = HotKernel{loop, loaded->kernel};
    if (loaded->call_seconds < kLongCallSeconds) break;
  }
  return chosen;
}

}  // namespace simdgym::profile
