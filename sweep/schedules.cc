#include "sweep/schedules.h"

#include "tune/schedule_search.h"

namespace simdgym::sweep {

absl::StatusOr<v1::SearchedSchedules> SearchSchedules(Client& client, v1::EvaluateRequest model,
                                                      double seconds) {
  v1::EvaluateRequest once = model;
  once.mutable_measure()->clear_processes();
  ASSIGN_OR_RETURN(auto search, tune::ScheduleSearch::Start(client, once, /*tries_hints=*/true));
  RETURN_IF_ERROR(search.Run(SecondsFromNow(seconds), [](double, const tune::Schedules&) {}));
  v1::SearchedSchedules searched;
  searched.mutable_trials()->Add(search.measured().begin(), search.measured().end());
  *searched.mutable_nests() = search.nests().nests();
  const std::string best = tune::TextOf(search.Ranked(0));
  if (best.empty()) return searched;

  model.mutable_variant()->set_schedule(best);
  searched.mutable_best()->set_schedule(best);
  ASSIGN_OR_RETURN(*searched.mutable_best()->mutable_result(), client.Evaluate(model));
  v1::ObserveRequest request;
  request.mutable_kernel()->set_kernel(model.kernel());
  *request.mutable_kernel()->mutable_compile() = model.compile();
  *request.mutable_variant() = model.variant();
  request.mutable_observe()->set_source(true);
  ASSIGN_OR_RETURN(const v1::Observation observation, client.Observe(request));
  searched.set_source(observation.source());
  return searched;
}

}  // namespace simdgym::sweep
