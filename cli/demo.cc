// `simdgym demo`: a few episodes, to show what the gym does.

#include <array>

#include "cli/commands.h"
#include "cli/text.h"
#include "support/json.h"

namespace simdgym::cli {
namespace {

struct Play {
  const char* kernel;
  int width;
  int interleave;
};

constexpr std::array<Play, 7> kPlays = {{{"builtin/saxpy", 1, 1},
                                         {"builtin/saxpy", 0, 0},
                                         {"builtin/ragged_rows", 4, 1},
                                         {"builtin/dot", 8, 4},
                                         {"builtin/variance", 4, 4},
                                         {"builtin/echo", 32, 2},
                                         {"builtin/prefix_sum", 8, 1}}};
constexpr size_t kMaxRemarkLength = 64;

std::vector<std::string> RowOf(const Play& play, int loop, const v1::StepResponse& response) {
  const v1::Result& result = response.result();
  const std::string reward = fmt::format("{:+.3f}", response.reward());
  if (result.outcome() != v1::Result::OK) {
    return {play.kernel, std::to_string(loop), "", "", "", reward, result.detail()};
  }
  const v1::LoopResult& decided = result.loops(loop);
  std::string remarks = RemarksOn(decided);
  if (remarks.size() > kMaxRemarkLength)
    remarks.replace(kMaxRemarkLength, std::string::npos, "...");
  if (remarks.empty() && result.origin() == v1::Result::SAME_AS_BASELINE) {
    remarks = "the same code as -O3";
  }
  return {play.kernel,
          std::to_string(loop),
          ToText(decided.requested()),
          ToText(decided.applied()),
          fmt::format("{:.2f}x", result.speedup()),
          reward,
          remarks};
}

}  // namespace

absl::Status Demo(Client& client, const Options& options) {
  std::vector<std::vector<std::string>> rows = {
      {"kernel", "loop", "asked", "applied", "speedup", "reward"}};
  v1::StepBatchResponse steps;
  for (const Play& play : kPlays) {
    v1::ResetRequest reset;
    reset.set_kernel(play.kernel);
    ASSIGN_OR_RETURN(const v1::ResetResponse start, client.Reset(reset));
    v1::StepRequest step;
    *step.mutable_episode() = start.episode();
    *step.mutable_action()->mutable_factors() = PairOf(play.width, play.interleave);
    while (!step.episode().done()) {
      ASSIGN_OR_RETURN(const v1::StepResponse response, client.Step(step));
      rows.push_back(RowOf(play, step.episode().next_loops(0), response));
      *step.mutable_episode() = response.episode();
      v1::StepBatchResponse::Item& item = *steps.add_items();
      item.set_index(steps.items_size() - 1);
      *item.mutable_response() = response;
    }
  }
  if (options.json) return Print(ToJson(steps));
  return Print(Table(rows) +
               "\nFactors are width x interleave. An episode's rewards add up to the share of "
               "-O3's time that it saves.\nA speedup is that of all the episode's actions so "
               "far.\nThe first action turns vectors off, to show a negative "
               "reward.\n");
}

}  // namespace simdgym::cli
