// From a kernel to a patch that is known to help. docs/tune.md describes the steps.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "client/client.h"
#include "simdgym/internal/reports.pb.h"
#include "tune/search_space.h"
#include "tune/user_build.h"

namespace simdgym::tune {

struct AgentChoice {
  /// Empty for the shipped ones.
  std::string model;
  /// Of its actions, and of its plans.
  int count_per_loop;
};

struct TuneOptions {
  /// With STRICT, no pragma of the patch reorders floats in the user's build.
  v1::Settings settings;
  double seconds;
  std::string compiler;
  std::filesystem::path patch;
  /// If set, only what the agents rank first is tried.
  std::optional<AgentChoice> agent;
  /// No nest is transformed.
  bool hints_only;
  /// From loading the kernel. They are told once it is known that the build can gain.
  std::vector<std::string> kernel_notes;
  /// Told of each stage.
  std::function<void(const std::string&)> tell;
  /// For the last check, unless its least number of runs takes longer.
  double check_seconds = 10;
  /// If set, this rewrite or schedule takes the place of a search.
  std::optional<v1::Variant> given = std::nullopt;
  /// The user says that the function's arrays never overlap.
  bool assumes_no_overlap = false;
  std::shared_ptr<Objects> objects = std::make_shared<Objects>();
  /// As in Subject.
  std::map<std::string, std::string> environment = {};
};

/// A new text for the file of a build.
struct Change {
  std::string text;
  /// See Gate::ObjectionTo.
  std::optional<std::string> without_nests;
};

struct Tuned {
  internal::TuneReport report;
  std::unique_ptr<UserBuild> build = nullptr;
  /// Set if one passed every check.
  std::optional<Change> change = {};
};

/// `kernel` is loaded. It writes nothing.
absl::StatusOr<Tuned> TuneKernel(Client& client, const v1::Kernel& kernel,
                                 const TuneOptions& options);

/// The same, and it writes the patch if there is one.
absl::StatusOr<internal::TuneReport> Tune(Client& client, const v1::Kernel& kernel,
                                          const TuneOptions& options);

}  // namespace simdgym::tune
