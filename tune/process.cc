#include "tune/process.h"

#include "support/subprocess.h"

namespace simdgym::tune {
namespace {

// The program does not know of the channel, which closes when it ends.
constexpr int kChannelFd = 100;

std::vector<std::string> EnvironmentWith(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

}  // namespace

absl::StatusOr<Ended> RunToEnd(const Invocation& invocation, const ScratchDirectory& scratch) {
  ASSIGN_OR_RETURN(const ScratchDirectory logs, scratch.CreateChild());
  const double limit_seconds = invocation.limit_seconds;
  const Subprocess::Options options{.command = invocation.words,
                                    .channel_fd = kChannelFd,
                                    .environment = EnvironmentWith(invocation.environment),
                                    .directory = invocation.directory,
                                    .input = invocation.input,
                                    .output_log = logs.path() / "output",
                                    .error_log = logs.path() / "errors"};
  Stopwatch stopwatch;
  ASSIGN_OR_RETURN(Subprocess process, Subprocess::Start(options));
  const auto closed = process.channel().Receive(SecondsFromNow(limit_seconds), NeverCancelled);
  const double seconds = stopwatch.LapMs() / 1e3;
  if (absl::IsDeadlineExceeded(closed.status())) {
    return OverLimit("{} does not end within {:.0f} s",
                     std::filesystem::path(invocation.words[0]).filename().string(), limit_seconds);
  }
  const int status = process.Stop(std::chrono::seconds(static_cast<int64_t>(limit_seconds)));
  return Ended{status, ReadFile(options.output_log).value_or(""),
               ReadFile(options.error_log).value_or(""), seconds};
}

}  // namespace simdgym::tune
