#include "tune/search_space.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "api/hints.h"
#include "support/files.h"
#include "support/subprocess.h"
#include "support/text.h"
#include "tune/process.h"

namespace simdgym::tune {
namespace {

namespace fs = std::filesystem;

constexpr const char* kAgentProgram = "simdgym-agent";
constexpr double kRankingSeconds = 300;

bool IsInRound(const v1::Factors& factors, int round, const v1::Factors& current) {
  constexpr std::array<std::pair<int, int>, 8> kLikely = {
      {{1, 1}, {1, 4}, {2, 2}, {4, 1}, {4, 4}, {8, 1}, {8, 2}, {16, 2}}};
  const std::pair pair(factors.width(), factors.interleave());
  const bool likely = std::ranges::count(kLikely, pair) > 0;
  const int changed_hints = FurtherDifferences(factors, current);
  if (pair == std::pair(current.width(), current.interleave()) && changed_hints == 1) return true;
  if (!HasFurtherHints(factors)) return round > 1 || likely == (round == 0);
  if (round > 1) return changed_hints == 0;
  // A switch changes which factors suit the loop, so it may not help at the current ones.
  const auto is_only_hint = [&](const Hint& hint) {
    return hint.IsSwitch() && hint.ValueIn(factors) != 0 && FurtherDifferences(factors, {}) == 1;
  };
  return round == 1 && likely && factors.width() > 1 &&
         std::ranges::any_of(FurtherHints(), is_only_hint);
}

std::vector<v1::Factors> ActionsOfRound(int round, const v1::ActionSpace& grid,
                                        const v1::Factors& current) {
  std::vector<v1::Factors> actions;
  for (const v1::ActionSpace::Entry& action : grid.actions()) {
    if (IsInRound(action.factors(), round, current)) actions.push_back(action.factors());
  }
  // The widest take the longest to compile.
  std::ranges::sort(actions, {}, [](const v1::Factors& f) {
    return std::tuple(HasFurtherHints(f), f.width() * f.interleave(), f.width(),
                      f.SerializeAsString());
  });
  return actions;
}

// What the agent sees, as files in `folder`.
absl::Status WriteQuestion(Client& client, const std::string& kernel, const v1::Settings& settings,
                           const fs::path& folder) {
  v1::ResetRequest reset;
  reset.set_kernel(kernel);
  *reset.mutable_settings() = settings;
  reset.mutable_observe()->set_features(true);
  reset.mutable_observe()->set_graph(true);
  reset.mutable_observe()->set_syntax_tree(true);
  reset.mutable_observe()->set_bundle(true);
  ASSIGN_OR_RETURN(const v1::ResetResponse start, client.Reset(reset));
  ASSIGN_OR_RETURN(const v1::ServerInfo info, client.GetServerInfo());
  RETURN_IF_ERROR(WriteFile(folder / "start", start.SerializeAsString()));
  return WriteFile(folder / "server", info.SerializeAsString());
}

absl::StatusOr<Ended> Rank(const AgentChoice& agent, v1::FloatMode fp,
                           const ScratchDirectory& scratch) {
  const fs::path& folder = scratch.path();
  std::error_code ignored;
  const fs::path beside = ProgramDirectory() / kAgentProgram;
  std::vector<std::string> command = {fs::exists(beside, ignored) ? beside.string() : kAgentProgram,
                                      "rank", folder,
                                      fmt::format("--top={}", agent.actions_per_loop),
                                      fp == v1::STRICT ? "--fp=strict" : "--fp=pragma"};
  if (!agent.model.empty())
    command.push_back("--model=" + fs::absolute(agent.model, ignored).string());
  absl::StatusOr<Ended> ended = RunToEnd({command, folder, kRankingSeconds}, scratch);
  if (!ended.ok()) {
    return Fault("an agent needs simdgym's Python package: {}", MessageOf(ended.status()));
  }
  if (ended->wait_status == 0) return ended;
  const std::string errors(absl::StripAsciiWhitespace(DecodeText(ended->errors)));
  if (WIFEXITED(ended->wait_status) && WEXITSTATUS(ended->wait_status) == kExitBadInput) {
    return BadInput("{}", errors);
  }
  return Fault("{} {}: {}", kAgentProgram, DescribeEnd(ended->wait_status), errors);
}

}  // namespace

absl::StatusOr<SearchSpace> SearchSpace::OfAgent(Client& client, const std::string& kernel,
                                                 const v1::Settings& settings, v1::FloatMode fp,
                                                 const AgentChoice& agent,
                                                 std::vector<std::string>& notes) {
  ASSIGN_OR_RETURN(const ScratchDirectory scratch, ScratchDirectory::Create());
  RETURN_IF_ERROR(WriteQuestion(client, kernel, settings, scratch.path()));
  ASSIGN_OR_RETURN(const Ended ended, Rank(agent, fp, scratch));
  const std::vector<std::string> warnings =
      absl::StrSplit(DecodeText(ended.errors), '\n', absl::SkipEmpty());
  for (const std::string& line : warnings) {
    notes.emplace_back(absl::StripPrefix(line, "simdgym-agent: warning: "));
  }
  ActionsByLoop ranked;
  std::istringstream lines(ended.output);
  for (int loop = 0, width = 0, interleave = 0; lines >> loop >> width >> interleave;) {
    ranked[loop].push_back(PairOf(width, interleave));
  }
  return SearchSpace(std::move(ranked));
}

std::vector<v1::Factors> SearchSpace::Actions(int round, int loop,
                                              const v1::Factors& current) const {
  if (!ranked_) return ActionsOfRound(round, grid_, current);
  return round == 0 && ranked_->contains(loop) ? ranked_->at(loop) : std::vector<v1::Factors>();
}

}  // namespace simdgym::tune
