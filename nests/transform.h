// From a schedule's text to new text for a file's nests.
#pragma once

#include <memory>

#include "nests/model.h"
#include "simdgym/v1/gym.pb.h"
#include "support/errors.h"

namespace simdgym::nests {

class Analysis;

struct Replacement {
  size_t begin;
  size_t end;
  std::string text;
};

/// Why a nest that was read whole still cannot be transformed; or "".
std::string WhyNotAnalyzable(const Nest& nest);

/// Analyzes each nest once, when it is first needed.
class Transformer {
 public:
  explicit Transformer(FileNests file);
  ~Transformer();
  Transformer(const Transformer&) = delete;
  Transformer& operator=(const Transformer&) = delete;

  const FileNests& file() const { return file_; }

  v1::ListNestsResponse List(bool with_plans);

  /// One for each nest that the schedule names, in the order of the text. An error points at its
  /// place in the schedule, or names the two accesses whose order it would change.
  absl::StatusOr<std::vector<Replacement>> Transform(const std::string& schedule);

  /// Lets a test show that it notices a wrong order.
  void ForgetDependencesForTest(size_t nest);

 private:
  struct Analyzed;

  template <typename Result>
  absl::StatusOr<Result> WithAnalysis(size_t nest,
                                      const std::function<absl::StatusOr<Result>(Analysis&)>& work);
  absl::StatusOr<std::vector<Replacement>> Replacements(const std::string& schedule);

  const FileNests file_;
  std::map<size_t, std::unique_ptr<Analyzed>> analyzed_;
};

}  // namespace simdgym::nests
