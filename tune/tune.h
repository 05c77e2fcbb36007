// From a kernel to a patch that is known to help. docs/tune.md describes the steps.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "client/client.h"
#include "simdgym/internal/reports.pb.h"
#include "tune/search_space.h"

namespace simdgym::tune {

struct TuneOptions {
  /// With STRICT, no pragma of the patch reorders floats in the user's build.
  v1::Settings settings;
  double seconds;
  std::string compiler;
  std::filesystem::path patch;
  /// If set, only its actions are tried.
  std::optional<AgentChoice> agent;
  /// No nest is transformed. An agent implies it.
  bool hints_only;
  /// From loading the kernel. They are told once it is known that the build can gain.
  std::vector<std::string> kernel_notes;
  /// Told of each stage.
  std::function<void(const std::string&)> tell;
};

/// `kernel` is loaded. Writes the patch only if there is one that passed every check.
absl::StatusOr<internal::TuneReport> Tune(Client& client, const v1::Kernel& kernel,
                                          const TuneOptions& options);

}  // namespace simdgym::tune
