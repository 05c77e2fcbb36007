// Whatever a client sends as a step is refused, or leads to an episode that is accepted in turn.

#include <google/protobuf/stubs/logging.h>

#include <cmath>
#include <cstdlib>

#include "env/episode.h"
#include "env/request_rules.h"

namespace simdgym {
namespace {

v1::ListLoopsResponse FourLoops() {
  v1::ListLoopsResponse listing;
  for (int i = 0; i < 4; ++i) {
    v1::Loop& loop = *listing.add_loops();
    loop.set_index(i);
    loop.set_tunable(i != 1);
  }
  return listing;
}

bool Holds(const v1::StepRequest& request, bool fails, double speedup) {
  static const v1::ListLoopsResponse listing = FourLoops();
  v1::Episode episode = request.episode();
  absl::Status status = CheckSettings(episode.settings());
  if (status.ok()) status = ApplyAction(request.action(), listing, episode);
  if (!status.ok()) return absl::IsInvalidArgument(status);
  v1::Result result;
  result.set_outcome(fails ? v1::Result::CRASHED : v1::Result::OK);
  result.set_speedup(speedup);
  result.set_reward(RewardOf(result, PenaltyOf(episode.settings())));
  return std::isfinite(AddResult(result, episode)) && NextLoops(episode, listing).ok() &&
         episode.decisions_size() > request.episode().decisions_size();
}

}  // namespace
}  // namespace simdgym

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const google::protobuf::LogSilencer about_bad_utf8;
  simdgym::v1::StepRequest request;
  if (size == 0 || !request.ParseFromArray(data + 1, static_cast<int>(size - 1))) return 0;
  if (!simdgym::Holds(request, data[0] == 0, data[0] / 64.0)) std::abort();
  return 0;
}
