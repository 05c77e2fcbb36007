// From a schedule's text to new text for a file's nests.
#pragma once

#include <memory>

#include "nests/model.h"
#include "simdgym/v1/gym.pb.h"
#include "support/edit.h"
#include "support/errors.h"
#include "support/lru_cache.h"

namespace simdgym::nests {

class Analysis;

struct Replacement : Edit {
  size_t nest;
  /// For each innermost loop that it starts with, the statements that it is the main loop of. The
  /// original loops may follow.
  std::vector<std::set<size_t>> loops;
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

  /// The first statement of the first innermost loop that comes after the one around `statement`,
  /// or of the very first loop. Absent if there is none, or the nest cannot be analyzed.
  absl::StatusOr<std::optional<size_t>> NextLoop(const std::string& schedule, size_t nest,
                                                 std::optional<size_t> statement);

  /// The loop around `statement`, with a choice for each of `actions`.
  absl::StatusOr<v1::Focus> FocusOn(const std::string& schedule, size_t nest, size_t statement,
                                    std::span<const std::string> actions);

  /// Lets a test show that it notices a wrong order.
  void ForgetDependencesForTest(size_t nest);

 private:
  struct Analyzed;

  template <typename Result>
  absl::StatusOr<Result> WithAnalysis(size_t nest,
                                      const std::function<absl::StatusOr<Result>(Analysis&)>& work);
  struct Scheduled {
    Node root;
    std::vector<std::string> steps = {};
  };
  /// By nest, for those that the schedule names.
  absl::StatusOr<std::map<size_t, Scheduled>> Follow(const std::string& schedule) const;
  absl::StatusOr<Scheduled> Follow(const std::string& schedule, size_t nest) const;
  absl::StatusOr<std::vector<Replacement>> Replacements(const std::string& schedule);

  const FileNests file_;
  std::map<size_t, std::unique_ptr<Analyzed>> analyzed_;
  // By a nest's number and its steps. A search changes one nest at a time, and an episode's step
  // needs the same text for its mask, its observation and its code.
  static constexpr size_t kCachedBytes = size_t{512} << 10;
  LruCache<const Replacement> written_{kCachedBytes};
};

}  // namespace simdgym::nests
