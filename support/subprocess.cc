#include "support/subprocess.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <deque>
#include <fstream>
#include <future>
#include <thread>

namespace simdgym {
namespace {

// Linux sends the parent-death signal when the *thread* that started a child ends, and gRPC's
// threads come and go. So one thread that never ends starts all children.
class SpawnThread {
 public:
  static int Run(std::function<int()> spawn) {
    static auto* const instance = new SpawnThread;
    std::packaged_task<int()> task(std::move(spawn));
    std::future<int> result = task.get_future();
    {
      const std::scoped_lock lock(instance->mutex_);
      instance->tasks_.push_back(std::move(task));
    }
    instance->changed_.notify_one();
    return result.get();
  }

 private:
  SpawnThread() { std::thread(&SpawnThread::Serve, this).detach(); }

  [[noreturn]] void Serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return !tasks_.empty(); });
      tasks_.front()();
      tasks_.pop_front();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<int()>> tasks_;
};

std::vector<char*> CStrings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

void SetUpDescriptors(const Subprocess::Options& options, int child_socket,
                      posix_spawn_file_actions_t& actions) {
  posix_spawn_file_actions_adddup2(&actions, child_socket, STDIN_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  if (options.channel_fd != STDIN_FILENO) {
    posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, options.channel_fd);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, options.input.c_str(), O_RDONLY, 0);
  }
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, options.output_log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (!options.error_log.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, options.error_log.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
  }
  if (!options.directory.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, options.directory.c_str());
  }
}

void SetUpGroupAndSignals(posix_spawnattr_t& attributes) {
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

}  // namespace

absl::StatusOr<Subprocess> Subprocess::Start(const Options& options) {
  if (options.channel_fd >= sysconf(_SC_OPEN_MAX)) {
    return Fault("the limit on open files (ulimit -n) must be above {}", options.channel_fd);
  }
  std::array<int, 2> sockets;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    return Fault("cannot create a socket pair: {}", ErrnoText());
  }
  FileDescriptor ours(sockets[0]);
  const FileDescriptor theirs(sockets[1]);

  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy = [&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  };
  SetUpDescriptors(options, theirs.get(), actions);
  SetUpGroupAndSignals(attributes);

  const std::vector<char*> arguments = CStrings(options.command);
  std::vector<char*> environment;
  if (options.environment) environment = CStrings(*options.environment);
  pid_t pid = 0;
  const int error = SpawnThread::Run([&] {
    return posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(),
                        options.environment ? environment.data() : environ);
  });
  if (error != 0) return Fault("cannot start {}: {}", options.command[0], ErrnoText(error));
  return Subprocess(pid, std::move(ours));
}

Subprocess::Subprocess(Subprocess&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)),
      wait_status_(other.wait_status_),
      channel_(std::move(other.channel_)) {}

bool Subprocess::HasEnded() const {
  siginfo_t info{};
  return pid_ == 0 || waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

int Subprocess::Stop(std::chrono::milliseconds grace) {
  if (pid_ == 0) return wait_status_;
  const Clock::time_point deadline = Clock::now() + grace;
  while (Clock::now() < deadline && !HasEnded()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  // The child is not reaped yet, so its id cannot have passed to another process.
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  while (waitpid(pid_, &wait_status_, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return wait_status_;
}

std::string DescribeEnd(int wait_status) {
  if (WIFSIGNALED(wait_status)) return "was killed by " + DescribeSignal(WTERMSIG(wait_status));
  return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
}

bool KilledFromOutside(int wait_status) {
  return WIFSIGNALED(wait_status) &&
         (WTERMSIG(wait_status) == SIGKILL || WTERMSIG(wait_status) == SIGTERM);
}

std::string DescribeSignal(int signal) {
  const char* name = sigabbrev_np(signal);
  if (name == nullptr) return fmt::format("signal {}", signal);
  return fmt::format("SIG{} ({})", name, sigdescr_np(signal));
}

void PinToCore(pid_t pid, int core) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(core, &set);
  sched_setaffinity(pid, sizeof set, &set);
}

double CpuSeconds(pid_t pid) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) return 0;
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

size_t ResidentBytes(pid_t pid) {
  size_t total_pages = 0;
  size_t resident_pages = 0;
  size_t shared_pages = 0;
  std::ifstream(fmt::format("/proc/{}/statm", pid)) >> total_pages >> resident_pages >>
      shared_pages;
  return (resident_pages - shared_pages) * sysconf(_SC_PAGESIZE);
}

}  // namespace simdgym
