#include "server/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <optional>

namespace simdgym {

struct Metrics::State {
  using Counters = prometheus::Family<prometheus::Counter>;

  Counters& AddCounters(const char* name, const char* help) const {
    return prometheus::BuildCounter().Name(name).Help(help).Register(*registry);
  }

  std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
  Counters& calls = AddCounters("simdgym_calls_total", "Calls that have ended");
  Counters& steps = AddCounters("simdgym_steps_total", "Steps that gave a result");
  Counters& step_errors = AddCounters("simdgym_step_errors_total", "Steps that gave an error");
  prometheus::Gauge& under_way = prometheus::BuildGauge()
                                     .Name("simdgym_calls_under_way")
                                     .Help("Calls that are running or waiting for a core")
                                     .Register(*registry)
                                     .Add({});
  prometheus::Family<prometheus::Histogram>& seconds = prometheus::BuildHistogram()
                                                           .Name("simdgym_call_seconds")
                                                           .Help("How long calls took")
                                                           .Register(*registry);
  std::optional<prometheus::Exposer> exposer;
};

Metrics::Metrics() : state_(std::make_unique<State>()) {}

Metrics::~Metrics() = default;

absl::StatusOr<int> Metrics::Expose(const std::string& address) {
  try {
    state_->exposer.emplace(address).RegisterCollectable(state_->registry);
    return state_->exposer->GetListeningPorts().at(0);
  } catch (const std::exception&) {
    return BadInput("cannot serve metrics on {}: it is in use, or not on this machine", address);
  }
}

void Metrics::CallStarted() { state_->under_way.Increment(); }

void Metrics::CallEnded(const char* method, absl::StatusCode code, double seconds) {
  const prometheus::Histogram::BucketBoundaries buckets = {0.001, 0.01, 0.03, 0.1, 0.3, 1, 10, 100};
  state_->under_way.Decrement();
  state_->calls.Add({{"method", method}, {"code", absl::StatusCodeToString(code)}}).Increment();
  state_->seconds.Add({{"method", method}}, buckets).Observe(seconds);
}

void Metrics::StepEnded(const v1::Result& result) {
  state_->steps
      .Add({{"outcome", v1::Result::Outcome_Name(result.outcome())},
            {"origin", v1::Result::Origin_Name(result.origin())},
            {"quiet", result.quiet() ? "true" : "false"}})
      .Increment();
}

void Metrics::StepFailed(absl::StatusCode code) {
  state_->step_errors.Add({{"code", absl::StatusCodeToString(code)}}).Increment();
}

}  // namespace simdgym
