// Remembers what workers said of kernels under schedules, since agents return to the same ones.
#pragma once

#include "env/catalog.h"

namespace simdgym {

/// Thread-safe.
class AnswerCache {
 public:
  using Answer = std::shared_ptr<const internal::WorkerResponse>;

  explicit AnswerCache(Catalog& catalog) : catalog_(catalog) {}

  /// For a job whose answer depends on nothing but itself and the subject.
  absl::StatusOr<Answer> Ask(const Subject& subject, const internal::WorkerRequest& job,
                             const Cancelled& cancelled) {
    const std::string key = KeyOf(subject, job);
    return flights_.Run(key, cancelled, [&]() -> absl::StatusOr<Answer> {
      if (Answer known = answers_.Find(key)) return known;
      ASSIGN_OR_RETURN(const auto kernel, catalog_.Warm(subject, cancelled));
      ASSIGN_OR_RETURN(internal::WorkerResponse response, kernel->Run(job, cancelled));
      Answer answer = std::make_shared<const internal::WorkerResponse>(std::move(response));
      Tell(subject, job, answer);
      return answer;
    });
  }

  void Tell(const Subject& subject, const internal::WorkerRequest& job, const Answer& answer) {
    answers_.Put(KeyOf(subject, job), answer, job.ByteSizeLong() + answer->SpaceUsedLong());
  }

 private:
  static std::string KeyOf(const Subject& subject, const internal::WorkerRequest& job) {
    return subject.key + job.SerializeAsString();
  }

  static constexpr size_t kMaxBytes = size_t{256} << 20;

  Catalog& catalog_;
  LruCache<const internal::WorkerResponse> answers_{kMaxBytes};
  SingleFlight<Answer> flights_;
};

}  // namespace simdgym
