// Child processes that cannot outlive their owner.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "support/channel.h"

namespace simdgym {

/// A child in its own process group, with a Channel to it. The destructor kills the group.
///
///   auto child = Subprocess::Start({.command = {"/path/to/worker"}, .channel_fd = 3});
///   if (!child.ok()) return child.status();
///   child->channel().Send("hello");
class Subprocess {
 public:
  /// Enough for a child that is already ending.
  static constexpr std::chrono::milliseconds kGraceToEnd{500};

  struct Options {
    /// A program with no slash is looked for in $PATH.
    std::vector<std::string> command;
    /// The child's descriptor for its end of the channel.
    int channel_fd = STDIN_FILENO;
    /// NAME=value entries. Unset means this process's.
    std::optional<std::vector<std::string>> environment = std::nullopt;
    std::filesystem::path directory = {};
    /// Its standard input, unless that is the channel.
    std::filesystem::path input = "/dev/null";
    std::filesystem::path output_log = "/dev/null";
    /// Where standard error goes. Empty means this process's.
    std::filesystem::path error_log = {};
  };

  /// A child may ask for PR_SET_PDEATHSIG: the thread that starts it lasts as long as this process.
  static absl::StatusOr<Subprocess> Start(const Options& options);

  Subprocess(Subprocess&& other) noexcept;
  Subprocess& operator=(Subprocess&&) = delete;
  ~Subprocess() { Stop(); }

  pid_t pid() const { return pid_; }
  Channel& channel() { return channel_; }

  bool HasEnded() const;

  /// Gives the child `grace` to end, kills its group, and returns its wait status.
  int Stop(std::chrono::milliseconds grace = {});

 private:
  Subprocess(pid_t pid, FileDescriptor socket) : pid_(pid), channel_(std::move(socket)) {}

  pid_t pid_;
  int wait_status_ = 0;
  Channel channel_;
};

/// "exited with status 3", or "was killed by SIGSEGV (Segmentation fault)".
std::string DescribeEnd(int wait_status);

/// Whether the machine or its operator ended the process, rather than a fault of its own.
bool KilledFromOutside(int wait_status);

/// "SIGSEGV (Segmentation fault)".
std::string DescribeSignal(int signal);

/// Keeps a process or thread (0 is the calling thread) on one core.
void PinToCore(pid_t pid, int core);

/// How long a process has computed, or 0 if it is gone.
double CpuSeconds(pid_t pid);

/// The memory that a process holds for itself, or 0 if it is gone.
size_t ResidentBytes(pid_t pid);

}  // namespace simdgym
