// Looks for pragmas by timing the whole program. A function that is inlined, or built at another
// level, is other code than the server times, and other factors may suit it.
#pragma once

#include <functional>
#include <set>

#include "tune/search.h"
#include "tune/user_build.h"

namespace simdgym::tune {

class ProgramSearch {
 public:
  struct Callbacks {
    std::function<absl::StatusOr<std::string>(const Pragmas&)> source_for;
    /// Asked only about pragmas that seem faster.
    std::function<absl::StatusOr<bool>(const Pragmas&)> is_allowed;
  };

  ProgramSearch(UserBuild& build, Callbacks callbacks, Clock::time_point deadline)
      : build_(build), callbacks_(std::move(callbacks)), deadline_(deadline) {}

  /// Tries `first`, and then the loops in turn. Empty if nothing makes the program clearly faster,
  /// or if it runs too long to be searched.
  absl::StatusOr<Pragmas> Run(const Pragmas& first, const std::vector<int>& loops,
                              const SearchSpace& space);

  bool ran_out_of_time() const { return ran_out_of_time_; }

 private:
  absl::StatusOr<std::filesystem::path> Build(const std::string& name, const Pragmas& pragmas);
  absl::Status Adopt(const Pragmas& pragmas);
  /// Adds to `responsive` the loops whose code an action changed.
  absl::Status TryEach(const SearchSpace& space, int round, const std::vector<int>& loops,
                       std::set<int>& responsive);
  /// Returns whether their code is new.
  absl::StatusOr<bool> Try(const Pragmas& pragmas);
  absl::StatusOr<bool> IsFaster(const std::filesystem::path& program, bool confirm);

  UserBuild& build_;
  const Callbacks callbacks_;
  const Clock::time_point deadline_;
  Pragmas best_;
  std::filesystem::path best_program_;
  std::set<std::string> tried_code_;
  bool ran_out_of_time_ = false;
};

}  // namespace simdgym::tune
