#include "client/tune/process.h"

#include "support/files.h"
#include "support/subprocess.h"

namespace simdgym::tune {
namespace {

// The program does not know of the channel, which closes when it ends.
constexpr int kChannelFd = 100;

}  // namespace

absl::StatusOr<Ended> RunToEnd(const std::vector<std::string>& command,
                               const std::filesystem::path& directory, double limit_seconds) {
  const Subprocess::Options options{.command = command,
                                    .channel_fd = kChannelFd,
                                    .directory = directory,
                                    .output_log = directory / ".simdgym-stdout",
                                    .error_log = directory / ".simdgym-stderr"};
  Stopwatch stopwatch;
  absl::StatusOr<Subprocess> process = Subprocess::Start(options);
  if (!process.ok()) return process.status();
  const auto closed = process->channel().Receive(SecondsFromNow(limit_seconds), NeverCancelled);
  const double seconds = stopwatch.LapMs() / 1e3;
  if (absl::IsDeadlineExceeded(closed.status())) {
    return OverLimit("{} does not end within {:.0f} s",
                     std::filesystem::path(command[0]).filename().string(), limit_seconds);
  }
  const int status = process->Stop(std::chrono::seconds(static_cast<int64_t>(limit_seconds)));
  return Ended{status, ReadFile(options.output_log).value_or(""),
               ReadFile(options.error_log).value_or(""), seconds};
}

}  // namespace simdgym::tune
