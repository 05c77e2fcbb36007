#include "tune/agent.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <sys/wait.h>

#include <set>
#include <sstream>

#include "api/actions.h"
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
// The widest actions can take a minute to compile. So the agent first guesses without any code, and
// then sees the code of only so many more actions than are wanted.
constexpr int kSpareCandidates = 3;

RankedActions ActionsIn(const std::string& answer) {
  RankedActions ranked;
  std::istringstream lines(answer);
  for (int loop = 0, width = 0, interleave = 0; lines >> loop >> width >> interleave;)
    ranked[loop].push_back(PairOf(width, interleave));
  return ranked;
}

// In the order of the actions. Only -O3 and those that are likely for some loop get their code.
absl::Status AddCandidates(Client& client, const v1::ListLoopsRequest& kernel,
                           const RankedActions& likely, v1::Observation& observation) {
  std::set<std::string> wanted = {ToText(v1::Factors())};
  for (const auto& [loop, actions] : likely) {
    for (const v1::Factors& factors : actions) wanted.insert(ToText(factors));
  }
  v1::ObserveRequest request;
  *request.mutable_kernel() = kernel;
  std::vector<v1::Candidate*> places;
  const v1::ActionSpace space = ActionSpaceOf(v1::Settings::FULL);
  for (const v1::ActionSpace::Entry& action : space.actions()) {
    v1::Candidate* candidate = observation.add_candidates();
    if (!wanted.contains(ToText(action.factors()))) continue;
    *request.mutable_observe()->add_candidates() = action.factors();
    places.push_back(candidate);
  }
  ASSIGN_OR_RETURN(const v1::Observation compiled, client.Observe(request));
  for (int i = 0; i < std::ssize(places); ++i) *places[i] = compiled.candidates().at(i);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RankedActions> Agent::RankActions(const v1::Settings& settings, v1::FloatMode fp,
                                                 int count) const {
  v1::ResetRequest reset;
  reset.set_kernel(kernel_);
  *reset.mutable_settings() = settings;
  v1::ObservationRequest& parts = *reset.mutable_observe();
  parts.set_features(true);
  parts.set_graph(true);
  parts.set_syntax_tree(true);
  parts.set_bundle(true);
  ASSIGN_OR_RETURN(v1::ResetResponse start, client_.Reset(reset));
  const auto rank = [&](int top) -> absl::StatusOr<RankedActions> {
    ASSIGN_OR_RETURN(const std::string answer,
                     Ask({"rank", fmt::format("--top={}", top),
                          fp == v1::STRICT ? "--fp=strict" : "--fp=pragma"},
                         {{"start", start.SerializeAsString()}}));
    return ActionsIn(answer);
  };
  const size_t earlier_notes = notes_.size();
  ASSIGN_OR_RETURN(const RankedActions likely, rank(count + kSpareCandidates));
  notes_.resize(earlier_notes);
  v1::ListLoopsRequest kernel;
  kernel.set_kernel(kernel_);
  *kernel.mutable_compile() = settings.compile();
  RETURN_IF_ERROR(AddCandidates(client_, kernel, likely, *start.mutable_observation()));
  return rank(count);
}

absl::StatusOr<RankedPlans> Agent::RankPlans(const v1::CompileSettings& settings,
                                             const v1::ListNestsResponse& nests) const {
  v1::ObserveRequest request;
  request.mutable_kernel()->set_kernel(kernel_);
  *request.mutable_kernel()->mutable_compile() = settings;
  request.mutable_observe()->set_features(true);
  ASSIGN_OR_RETURN(const v1::Observation observation, client_.Observe(request));
  ASSIGN_OR_RETURN(const std::string answer,
                   Ask({"rank-plans"}, {{"observation", observation.SerializeAsString()},
                                        {"nests", nests.SerializeAsString()}}));
  RankedPlans ranked;
  std::istringstream lines(answer);
  for (int nest = 0, part = 0, plan = 0, hint = 0; lines >> nest >> part >> plan >> hint;)
    ranked[{nest, part}].push_back({plan, hint});
  return ranked;
}

absl::StatusOr<std::string> Agent::Ask(std::vector<std::string> words,
                                       const std::map<std::string, std::string>& files) const {
  ASSIGN_OR_RETURN(const ScratchDirectory scratch, ScratchDirectory::Create());
  const fs::path& folder = scratch.path();
  ASSIGN_OR_RETURN(const v1::ServerInfo info, client_.GetServerInfo());
  RETURN_IF_ERROR(WriteFile(folder / "server", info.SerializeAsString()));
  for (const auto& [name, content] : files) RETURN_IF_ERROR(WriteFile(folder / name, content));

  std::error_code ignored;
  const fs::path beside = ProgramDirectory() / kAgentProgram;
  words.insert(words.begin(), fs::exists(beside, ignored) ? beside.string() : kAgentProgram);
  words.push_back(folder);
  if (!model_.empty()) words.push_back("--model=" + fs::absolute(model_, ignored).string());
  const absl::StatusOr<Ended> ended = RunToEnd({words, folder, kRankingSeconds}, scratch);
  if (!ended.ok())
    return Fault("an agent needs simdgym's Python package: {}", MessageOf(ended.status()));
  const std::string errors(absl::StripAsciiWhitespace(DecodeText(ended->errors)));
  if (WIFEXITED(ended->wait_status) && WEXITSTATUS(ended->wait_status) == kExitBadInput)
    return BadInput("{}", errors);
  if (ended->wait_status != 0)
    return Fault("{} {}: {}", kAgentProgram, DescribeEnd(ended->wait_status), errors);
  for (const absl::string_view line : absl::StrSplit(errors, '\n', absl::SkipEmpty()))
    notes_.emplace_back(absl::StripPrefix(line, "simdgym-agent: warning: "));
  return ended->output;
}

}  // namespace simdgym::tune
