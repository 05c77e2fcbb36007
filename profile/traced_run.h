// Runs a shell command under ptrace, and samples the stacks of all that it starts. That needs no
// hardware counters and no root, and works on programs that are linked statically.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "profile/frame.h"
#include "support/errors.h"

namespace simdgym::profile {

/// One process, from its start or an `exec` to its end or the next one.
struct TracedProgram {
  std::filesystem::path executable;
  /// Without its own name.
  std::vector<std::string> arguments = {};
  std::filesystem::path directory = {};
  /// The environment variables that the command sets or changes for it.
  std::map<std::string, std::string> environment = {};
  /// As /proc names it: a path, or such as "pipe:[123]".
  std::string standard_input = {};
  /// Empty unless that is a file.
  std::string standard_input_stamp = {};
  /// The files that it could read, each with StampOf at that time; and those that it only wrote.
  std::map<std::filesystem::path, std::string> read_files = {};
  std::set<std::filesystem::path> written_files = {};
  /// It is a child that goes on in its parent's code.
  bool is_forked = false;
  bool forks = false;
  bool starts_threads = false;
  /// Seconds of running, by stack. See StackReader.
  std::map<std::vector<size_t>, double> stacks = {};
};

struct TracedRun {
  std::vector<Frame> frames;
  std::vector<TracedProgram> programs;
  size_t samples = 0;
  /// Absent if it was stopped at the limit.
  std::optional<int> wait_status;
  /// The end of its standard error. Its standard output is dropped.
  std::string last_errors;
  double seconds = 0;
};

/// All that the command has started ends with it.
absl::StatusOr<TracedRun> RunTraced(const std::string& command, double limit_seconds);

}  // namespace simdgym::profile
