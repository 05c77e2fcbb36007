#include "profile/traced_run.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <thread>

#include "profile/stack_reader.h"
#include "support/files.h"
#include "support/subprocess.h"
#include "support/waiting.h"

namespace simdgym::profile {
namespace {

namespace fs = std::filesystem;
using Seconds = std::chrono::duration<double>;

// Samples start this dense, for programs that take milliseconds, and then thin out.
constexpr Seconds kShortestInterval{50e-6};
constexpr double kIntervalsInRun = 2000;
constexpr Seconds kShortestSleep{10e-6};
constexpr Seconds kLongestSleep{200e-6};
constexpr size_t kErrorBytes = 400;
constexpr long kOptions = PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                          PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACESECCOMP;

// After a fork, so it allocates nothing. It goes on once a byte comes through `start`.
[[noreturn]] void BecomeCommand(const std::string& command, int start, int errors) {
  std::array<sock_filter, 4> stop_at_open = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter{stop_at_open.size(), stop_at_open.data()};
  const int nothing = open("/dev/null", O_RDWR);
  struct stat input{};
  if (fstat(STDIN_FILENO, &input) != 0 || !S_ISREG(input.st_mode)) dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  if (char byte = 0; read(start, &byte, 1) != 1) _exit(1);
  closefrom(STDERR_FILENO + 1);
  std::signal(SIGXFSZ, SIG_DFL);
  std::signal(SIGPIPE, SIG_DFL);
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
  execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
  _exit(1);
}

fs::path ProcFile(pid_t task, const char* name) { return fmt::format("/proc/{}/{}", task, name); }

fs::path LinkOf(pid_t task, const char* name) {
  std::error_code ignored;
  return fs::read_symlink(ProcFile(task, name), ignored);
}

// Without those that any shell sets.
std::map<std::string, std::string> ChangedVariablesOf(pid_t process) {
  const std::string entries = ReadFile(ProcFile(process, "environ")).value_or("");
  std::map<std::string, std::string> changed;
  for (const absl::string_view entry : absl::StrSplit(entries, '\0', absl::SkipEmpty()))
    changed.insert(
        std::pair<std::string, std::string>(absl::StrSplit(entry, absl::MaxSplits('=', 1))));
  for (const char* name : {"PWD", "OLDPWD", "SHLVL", "_"}) changed.erase(name);
  std::erase_if(changed, [](const auto& variable) {
    const char* own = std::getenv(variable.first.c_str());
    return own != nullptr && own == variable.second;
  });
  return changed;
}

// The number after `label` in the task's status.
pid_t StatusField(pid_t task, std::string_view label) {
  const std::string status = ReadFile(ProcFile(task, "status")).value_or("");
  const size_t at = status.find(label);
  return at == std::string::npos
             ? 0
             : static_cast<pid_t>(std::strtol(&status[at + label.size()], nullptr, 10));
}

// One that sleeps is not interrupted, since that would end some system calls early.
bool IsRunning(pid_t task) {
  const std::string line = ReadFirstLine(fmt::format("/proc/{0}/task/{0}/stat", task));
  const size_t name_end = line.rfind(") ");
  return name_end != std::string::npos && line[name_end + 2] == 'R';
}

class Tracer {
 public:
  Tracer(pid_t shell, FileDescriptor errors) : shell_(shell), errors_(std::move(errors)) {
    tasks_[shell] = {shell};
    BeginProgram(shell, {});
  }

  TracedRun Run(double limit_seconds) && {
    prctl(PR_SET_TIMERSLACK, 1, 0, 0, 0);  // Or else each sleep takes 50 us more.
    const Clock::time_point start = Clock::now();
    Clock::time_point last_sample = start;
    while (!run_.wait_status && run_.seconds < limit_seconds) {
      const bool was_busy = HandleEvent();
      last_sample = std::max(last_sample, sampled_);
      ReadErrors();
      const Clock::time_point now = Clock::now();
      run_.seconds = Seconds(now - start).count();
      const Seconds interval = std::max(kShortestInterval, Seconds(run_.seconds / kIntervalsInRun));
      if (was_busy) continue;
      if (IsWaitingForStop()) {
        std::this_thread::sleep_for(kShortestSleep);
      } else if (now - last_sample >= interval) {
        last_sample = now;
        Interrupt();
      } else {
        std::this_thread::sleep_for(std::min<Seconds>(kLongestSleep, last_sample + interval - now));
      }
    }
    EndAll();
    return std::move(run_);
  }

 private:
  struct Task {
    pid_t process;
    /// What its next stop stands for.
    double seconds = 0;
  };

  struct Process {
    size_t program;
    /// At the last sample.
    double cpu_seconds;
    std::optional<StackReader> stacks = {};
  };

  TracedProgram& ProgramOf(pid_t process) { return run_.programs[processes_.at(process).program]; }

  void BeginProgram(pid_t process, TracedProgram program) {
    processes_.insert_or_assign(process, Process{run_.programs.size(), CpuSeconds(process)});
    run_.programs.push_back(std::move(program));
  }

  void NoteExec(pid_t process) {
    TracedProgram program{LinkOf(process, "exe")};
    const std::vector<std::string> words =
        absl::StrSplit(ReadFile(ProcFile(process, "cmdline")).value_or(""), '\0');
    if (words.size() > 2) program.arguments.assign(words.begin() + 1, words.end() - 1);
    program.directory = LinkOf(process, "cwd");
    program.environment = ChangedVariablesOf(process);
    program.standard_input = LinkOf(process, "fd/0");
    if (std::error_code ignored; fs::is_regular_file(program.standard_input, ignored))
      program.standard_input_stamp = StampOf(program.standard_input);
    BeginProgram(process, std::move(program));
    std::erase_if(tasks_, [&](const auto& task) { return task.second.process == process; });
    tasks_[process] = {process};
  }

  void NoteNewTask(pid_t task) {
    const pid_t process = StatusField(task, "\nTgid:");
    tasks_[task] = {processes_.contains(process) ? process : task};
    if (process != task && processes_.contains(process)) {
      ProgramOf(process).starts_threads = true;
      return;
    }
    const pid_t parent = StatusField(task, "\nPPid:");
    if (processes_.contains(parent)) ProgramOf(parent).forks = true;
    BeginProgram(task, {.executable = LinkOf(task, "exe"), .is_forked = true});
  }

  void NoteOpen(pid_t task) {
    __ptrace_syscall_info call{};
    if (ptrace(PTRACE_GET_SYSCALL_INFO, task, sizeof call, &call) <= 0) return;
    const auto& arguments = call.seccomp.args;
    if (static_cast<int>(arguments[0]) != AT_FDCWD) return;
    std::array<char, PATH_MAX + 1> path{};
    const FileDescriptor memory(open(ProcFile(task, "mem").c_str(), O_RDONLY | O_CLOEXEC));
    if (pread(memory.get(), path.data(), PATH_MAX, static_cast<off_t>(arguments[1])) <= 0) return;
    const fs::path file = (LinkOf(task, "cwd") / path.data()).lexically_normal();
    TracedProgram& program = ProgramOf(tasks_.at(task).process);
    std::error_code ignored;
    if ((arguments[2] & O_ACCMODE) == O_WRONLY || (arguments[2] & O_TRUNC) != 0) {
      program.written_files.insert(file);
    } else if (!program.written_files.contains(file) && fs::is_regular_file(file, ignored)) {
      program.read_files.try_emplace(file, StampOf(file));
    }
  }

  void Sample(pid_t task) {
    const double seconds = std::exchange(tasks_.at(task).seconds, 0);
    if (seconds == 0) return;
    const pid_t id = tasks_.at(task).process;
    Process& process = processes_.at(id);
    if (!process.stacks) process.stacks.emplace(id, run_.frames);
    ProgramOf(id).stacks[process.stacks->Read(task)] += seconds;
    ++run_.samples;
    sampled_ = Clock::now();  // The time that this took is not the program's.
  }

  // Returns whether there was one. Children of other threads, such as the server, are left alone.
  bool HandleEvent() {
    int status = 0;
    const pid_t task = waitpid(-1, &status, WNOHANG | __WALL | __WNOTHREAD);
    if (task <= 0) return false;
    if (!WIFSTOPPED(status)) {
      tasks_.erase(task);
      processes_.erase(task);
      if (task == shell_) run_.wait_status = status;
      return true;
    }
    const int event = status >> 16;
    if (!tasks_.contains(task)) NoteNewTask(task);
    if (event == PTRACE_EVENT_EXEC) NoteExec(task);
    if (event == PTRACE_EVENT_SECCOMP) NoteOpen(task);
    Sample(task);
    const bool is_suspended = event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
    const long signal = event == 0 ? WSTOPSIG(status) : 0;
    ptrace(is_suspended ? PTRACE_LISTEN : PTRACE_CONT, task, nullptr, signal);

    return true;
  }

  bool IsWaitingForStop() const {
    return std::ranges::any_of(
        tasks_, [](const auto& task) { return task.second.seconds > 0 && IsRunning(task.first); });
  }

  // A sample stands for the CPU time since the last, so a busy machine changes no share.
  void Interrupt() {
    std::map<pid_t, std::vector<pid_t>> running;
    for (const auto& [id, task] : tasks_) {
      if (processes_.contains(task.process) && IsRunning(id)) running[task.process].push_back(id);
    }
    for (const auto& [id, threads] : running) {
      const double now = CpuSeconds(id);
      const double seconds = now - std::exchange(processes_.at(id).cpu_seconds, now);
      for (const pid_t thread : threads) {
        if (ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr) == 0)
          tasks_.at(thread).seconds +=
              std::max(seconds, 1e-9) / static_cast<double>(threads.size());
      }
    }
  }

  void ReadErrors() {
    std::array<char, size_t{1} << 16> bytes;
    const ssize_t count = read(errors_.get(), bytes.data(), bytes.size());
    if (count <= 0) return;
    std::string& errors = run_.last_errors.append(bytes.data(), count);
    errors.erase(0, errors.size() - std::min(errors.size(), kErrorBytes));
  }

  void EndAll() {
    for (const auto& [id, task] : tasks_) kill(task.process, SIGKILL);
    int status = 0;
    for (pid_t task = 0; (task = waitpid(-1, &status, __WALL | __WNOTHREAD)) > 0;) {
      if (WIFSTOPPED(status)) kill(task, SIGKILL);  // It has only just been started.
    }
    ReadErrors();
  }

  const pid_t shell_;
  const FileDescriptor errors_;
  std::map<pid_t, Task> tasks_;
  std::map<pid_t, Process> processes_;
  Clock::time_point sampled_;
  TracedRun run_;
};

absl::StatusOr<TracedRun> StartAndTrace(const std::string& command, double limit_seconds) {
  std::array<int, 2> start{};
  std::array<int, 2> errors{};
  if (pipe2(start.data(), O_CLOEXEC) != 0 || pipe2(errors.data(), O_CLOEXEC) != 0)
    return Fault("cannot create a pipe: {}", ErrnoText());
  const std::array others = {FileDescriptor(start[0]), FileDescriptor(start[1]),
                             FileDescriptor(errors[1])};
  FileDescriptor error_reader(errors[0]);
  fcntl(errors[0], F_SETFL, O_NONBLOCK);
  const pid_t shell = fork();
  if (shell < 0) return Fault("cannot start the command: {}", ErrnoText());
  if (shell == 0) {
    close(start[1]);
    BecomeCommand(command, start[0], errors[1]);
  }
  if (ptrace(PTRACE_SEIZE, shell, nullptr, kOptions) != 0 || write(start[1], "", 1) != 1) {
    const std::string cause = ErrnoText();
    kill(shell, SIGKILL);
    waitpid(shell, nullptr, 0);
    return Fault("cannot trace the command: {}. A debugger's ptrace must be allowed here", cause);
  }
  return Tracer(shell, std::move(error_reader)).Run(limit_seconds);
}

}  // namespace

absl::StatusOr<TracedRun> RunTraced(const std::string& command, double limit_seconds) {
  absl::StatusOr<TracedRun> run;
  // On a thread that has no other children to wait for.
  std::thread([&] { run = StartAndTrace(command, limit_seconds); }).join();
  return run;
}

}  // namespace simdgym::profile
