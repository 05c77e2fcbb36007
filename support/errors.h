// Statuses with formatted messages. The codes mean what gym.proto says.
#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>
#include <utility>

/// Returns the status of `expression` from the calling function, unless it is OK.
#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

/// `ASSIGN_OR_RETURN(const int n, Count())` takes the value of an absl::StatusOr, or returns its
/// error from the calling function.
#define ASSIGN_OR_RETURN(target, ...) \
  SIMDGYM_ASSIGN_OR_RETURN(SIMDGYM_JOIN(result_, __LINE__), target, __VA_ARGS__)
// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations.
#define SIMDGYM_ASSIGN_OR_RETURN(result, target, ...) \
  auto result = (__VA_ARGS__);                        \
  if (!result.ok()) return result.status();           \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define SIMDGYM_JOIN(a, b) SIMDGYM_JOIN_EXPANDED(a, b)
#define SIMDGYM_JOIN_EXPANDED(a, b) a##b

/// Ends the program if an invariant is broken, in every build. Bad input gets a status instead.
#define SIMDGYM_ASSERT(condition) \
  ((condition) ? void() : simdgym::FailAssertion(#condition, __FILE__, __LINE__))

namespace simdgym {

[[noreturn]] inline void FailAssertion(const char* condition, const char* file, int line) {
  fmt::print(stderr, "simdgym: {}:{}: this should hold, but does not: {}\n", file, line, condition);
  std::abort();
}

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

/// A rewrite does what no kernel may. This becomes its outcome, and never reaches a client.
template <typename... Args>
absl::Status Refused(fmt::format_string<Args...> format, Args&&... args) {
  return absl::PermissionDeniedError(fmt::format(format, std::forward<Args>(args)...));
}

/// The infrastructure failed. This never becomes a reward.
template <typename... Args>
absl::Status Fault(fmt::format_string<Args...> format, Args&&... args) {
  return absl::UnavailableError(fmt::format(format, std::forward<Args>(args)...));
}

/// Whether a tool's message says that the machine, and not its input, lacked something.
inline bool MentionsShortage(std::string_view message) {
  // The last is how the dynamic loader words the first.
  for (const std::string_view text :
       {"Too many open files", "No space left on device", "Error 24"}) {
    if (message.find(text) != std::string_view::npos) return true;
  }
  return false;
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
