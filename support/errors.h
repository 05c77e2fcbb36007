// Statuses with formatted messages. The codes mean what gym.proto says.
#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/core.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace simdgym {

/// The request, or the kernel's source, is at fault.
template <typename... Args>
absl::Status BadInput(fmt::format_string<Args...> format, Args&&... args) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Args>(args)...));
}

/// The kernel compiles, but cannot be run or replayed.
template <typename... Args>
absl::Status Unusable(fmt::format_string<Args...> format, Args&&... args) {
  return absl::FailedPreconditionError(fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
absl::Status OverLimit(fmt::format_string<Args...> format, Args&&... args) {
  return absl::ResourceExhaustedError(fmt::format(format, std::forward<Args>(args)...));
}

/// The infrastructure failed. This never becomes a reward.
template <typename... Args>
absl::Status Fault(fmt::format_string<Args...> format, Args&&... args) {
  return absl::UnavailableError(fmt::format(format, std::forward<Args>(args)...));
}

inline constexpr int kExitBadInput = 2;

inline int ExitStatusOf(const absl::Status& status) {
  if (status.ok()) return 0;
  const bool bad_input = absl::IsInvalidArgument(status) || absl::IsFailedPrecondition(status) ||
                         absl::IsNotFound(status) || absl::IsResourceExhausted(status);
  return bad_input ? kExitBadInput : 1;
}

inline std::string ErrnoText(int error = errno) { return std::generic_category().message(error); }

inline std::string MessageOf(const absl::Status& status) { return std::string(status.message()); }

}  // namespace simdgym
