#include "runner/survey.h"

#include <absl/strings/str_split.h>

namespace simdgym {

absl::StatusOr<internal::Survey> AwaitSurvey(ProgramProcess& program,
                                             std::vector<std::string>& libraries,
                                             const Cancelled& cancelled) {
  const Clock::time_point deadline = SecondsFromNow(program.limits().seconds);
  harness::SurveyReport report{};
  std::string paths;
  absl::Status end;
  while (!report.is_last && end.ok()) {
    const absl::StatusOr<std::string> message = program.Receive(deadline, cancelled);
    end = message.status();
    if (end.ok() && cancelled()) end = CancelledError();
    if (end.ok() && Clock::now() > deadline) end = absl::DeadlineExceededError("");
    if (!message.ok() || message->size() < sizeof(harness::Reply) + sizeof report) continue;
    std::string_view rest = std::string_view(*message).substr(sizeof(harness::Reply));
    report = harness::Take<harness::SurveyReport>(rest);
    paths = rest;
  }
  if (absl::IsCancelled(end)) return end;
  if (absl::IsAborted(end) && KilledFromOutside(program.process().Stop(Subprocess::kGraceToEnd))) {
    return KilledError();
  }
  for (const absl::string_view path : absl::StrSplit(paths, '\0', absl::SkipEmpty())) {
    libraries.emplace_back(path);
  }
  if (report.call == 0 || report.call > report.calls_seen) {
    if (absl::IsDeadlineExceeded(end)) return absl::DeadlineExceededError(program.TooSlowText());
    return absl::IsFailedPrecondition(end) ? end : program.ExplainEarlyEnd(report.calls_seen);
  }
  internal::Survey survey;
  survey.set_call(report.call);
  survey.set_calls_seen(report.calls_seen);
  const auto last_counted = std::find_if(report.iterations.rbegin(), report.iterations.rend(),
                                         [](uint64_t count) { return count > 0; });
  survey.mutable_iterations()->Add(report.iterations.begin(), last_counted.base());
  return survey;
}

}  // namespace simdgym
