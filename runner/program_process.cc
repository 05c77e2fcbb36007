#include "runner/program_process.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "api/bundle_rules.h"

namespace simdgym {
namespace {

constexpr uint32_t kMaxReplyBytes = 64 << 20;
constexpr size_t kErrorLogExcerpt = 400;
constexpr const char* kErrorLog = ".simdgym-stderr";
constexpr const char* kStandardInput = ".simdgym-stdin";
// The exit status of simdgym-confine and of the dynamic loader, if they cannot start a program.
constexpr int kCannotStart = 127;

std::string LastWordsIn(const ScratchDirectory& directory) {
  std::string log = ReadFile(directory.path() / kErrorLog).value_or("");
  log.erase(0, log.size() - std::min(log.size(), kErrorLogExcerpt));
  std::ranges::replace_if(log, [](unsigned char c) { return std::isprint(c) == 0; }, ' ');
  log.erase(log.find_last_not_of(' ') + 1);
  return log;
}

}  // namespace

absl::Status KilledError() { return Fault("the kernel's process was killed"); }

absl::StatusOr<ProgramProcess> ProgramProcess::Start(const std::filesystem::path& executable,
                                                     const v1::Bundle& bundle,
                                                     const RunLimits& limits,
                                                     harness::Purpose purpose,
                                                     ScratchDirectory directory, int core) {
  for (const v1::File& input : bundle.inputs()) {
    RETURN_IF_ERROR(WriteFile(directory.path() / input.path(), input.content()));
  }
  std::filesystem::path input = "/dev/null";
  if (!bundle.standard_input().empty()) {
    input = directory.path() / kStandardInput;
    RETURN_IF_ERROR(WriteFile(input, bundle.standard_input()));
  }
  const uint64_t memory_bytes = limits.memory_mb << 20;
  const Subprocess::Options options{
      .command =
          limits.sandbox.ForProgram(executable, bundle, directory.path(), memory_bytes,
                                    /*finds_libraries=*/purpose == harness::Purpose::kChooseCall),
      .channel_fd = harness::kChannelFd,
      // Lazy binding and restartable sequences would write to memory behind the kernel's back.
      .environment = {{"LD_BIND_NOW=1", "GLIBC_TUNABLES=glibc.pthread.rseq=0"}},
      .directory = directory.path(),
      .input = input,
      .error_log = directory.path() / kErrorLog};
  ASSIGN_OR_RETURN(Subprocess process, Subprocess::Start(options));
  PinToCore(process.pid(), core);
  std::string start;
  harness::Append(start, harness::StartRequest{purpose, bundle.skipped_calls(), memory_bytes});
  process.channel().Send(start).IgnoreError();  // Receive notices.
  return ProgramProcess(bundle, limits, std::move(directory), std::move(process));
}

absl::StatusOr<std::string> ProgramProcess::Receive(Clock::time_point deadline,
                                                    const Cancelled& cancelled) {
  std::string excess;
  const auto must_stop = [&] {
    excess = FindExcess(process_.pid(), directory_.path());
    return !excess.empty() || cancelled();
  };
  auto message = process_.channel().Receive(deadline, must_stop, kMaxReplyBytes);
  if (!excess.empty()) return Unusable("the program {}", excess);
  return message;
}

absl::Status ProgramProcess::ExplainEarlyEnd(int64_t calls) {
  const int end = process_.Stop(Subprocess::kGraceToEnd);
  const std::string function = KernelText(bundle_);
  if (calls > 0) {
    return Unusable("the program calls {} {} time(s), so there is no call {}", function, calls,
                    bundle_.skipped_calls() + 1);
  }
  if (KilledFromOutside(end)) return KilledError();
  if (WIFSIGNALED(end) && WTERMSIG(end) == SIGSYS) {
    return Unusable("the program starts another process before it calls {}", function);
  }
  const std::string words = LastWordsIn(directory_);
  if (WIFEXITED(end) && WEXITSTATUS(end) == kCannotStart &&
      (words.starts_with("simdgym-confine: ") || MentionsShortage(words))) {
    return Fault("cannot start the program: {}", words);
  }
  return Unusable("the program never calls {}: it {}{}{}", function, DescribeEnd(end),
                  end == 0 ? "" : fmt::format(" (its memory limit is {} MB)", limits_.memory_mb),
                  words.empty() ? "" : "; it printed: " + words);
}

std::string ProgramProcess::TooSlowText() const {
  return fmt::format("the program did not call {} within {} s", KernelText(bundle_),
                     limits_.seconds);
}

}  // namespace simdgym
