// Where a command's time goes, by the loops of its project. docs/tune.md describes it.
#pragma once

#include <set>

#include "client/client.h"
#include "simdgym/internal/reports.pb.h"

namespace simdgym::profile {

struct ProfileOptions {
  /// Its `compile_commands`, and what the user adds to each kernel.
  v1::KernelSource project;
  std::string command;
  double limit_seconds;
  /// Told of each stage.
  std::function<void(const std::string&)> tell;
};

struct ProfiledLoop {
  v1::SourceLoop place;
  /// Of all the running time: that in which this was the innermost loop of the project.
  double share = 0;
  std::string vectorizer = {};
  /// Its compiler is known not to be clang.
  bool ignores_hints = false;
  /// How to load it as a kernel, with the input on which it took the most time; or why not.
  absl::StatusOr<v1::KernelSource> source = absl::UnknownError("");
  /// Which of the command's processes that was, its program's name, and the variables that the
  /// command set for it.
  size_t process = 0;
  std::string program = {};
  std::map<std::string, std::string> environment = {};
};

struct Profile {
  /// The loops around this one in its function, from the outside in, and then itself.
  std::vector<size_t> NestOf(size_t loop) const;

  /// The share of the time in which any of these loops was running, or what it calls.
  double ShareWithin(const std::set<size_t>& some) const;

  /// The loops with a share of at least `least`, without what was done about them.
  internal::HotReport Report(double least) const;

  /// The largest share first.
  std::vector<ProfiledLoop> loops;
  /// The share of the time, by the loops that were running.
  std::map<std::set<size_t>, double> shares;
  double seconds = 0;
  bool has_ended = false;
  std::vector<std::string> notes;
};

/// Runs the command once. One that fails is an error.
absl::StatusOr<Profile> ProfileCommand(Client& client, const ProfileOptions& options);

}  // namespace simdgym::profile
