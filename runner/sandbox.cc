#include "runner/sandbox.h"

#include <absl/strings/str_split.h>
#include <sys/stat.h>

#include <array>

#include "runner/confine/files.h"
#include "runner/confine/system_calls.h"
#include "support/files.h"
#include "support/system_files.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr uint64_t kGigabyte = uint64_t{1} << 30;
[[maybe_unused]] constexpr uint64_t kCompilerAddressSpace = 12 * kGigabyte;
constexpr uint64_t kCompilerFileBytes = 2 * kGigabyte;
// The harness copies a program's memory, and keeps the finer limit on the program's own share.
constexpr uint64_t kAddressSpaceFactor = 6;
constexpr uint64_t kProgramFileBytes = uint64_t{64} << 20;
constexpr int kProgramOpenFiles = 128;
constexpr uint64_t kMaxScratchBytes = kGigabyte / 2;
constexpr int kMaxScratchEntries = 10'000;
// Looking into a folder takes a descriptor for each level.
constexpr int kMaxScratchDepth = 32;
constexpr nlink_t kMaxThreads = 512;

constexpr std::array kLibraries = {
    "/lib",           "/lib64",           "/usr/lib",         "/usr/lib64",
    "/usr/local/lib", "/usr/local/lib64", "/etc/ld.so.cache", SIMDGYM_LLVM_LIBRARIES};
// Clang's driver asks which distribution this is.
constexpr std::array kForCompilers = {
    "/usr/include",        "/usr/local/include",  "/etc/os-release",     "/etc/lsb-release",
    "/etc/debian_version", "/etc/redhat-release", SIMDGYM_LLVM_PROGRAMS, kPackageLists};
constexpr std::array kForPrograms = {"/dev/random",    "/dev/urandom",        "/dev/zero",
                                     "/etc/localtime", "/usr/share/zoneinfo", "/proc/self/maps"};
constexpr std::array kCompilerVariables = {"PATH",  "LD_LIBRARY_PATH", "LIBRARY_PATH",
                                           "CPATH", "C_INCLUDE_PATH",  "CPLUS_INCLUDE_PATH"};

template <typename Paths>
void AddReadable(const Paths& paths, Words& command) {
  for (const auto& path : paths) command.insert(command.end(), {"--read", path});
}

Words CommonWords(const Sandbox& sandbox, const fs::path& program, const fs::path& scratch) {
  Words command = {ProgramDirectory() / "simdgym-confine", "--write", scratch, "--write",
                   "/dev/null"};
  AddReadable(Words{program, HarnessPath(), "/proc/cpuinfo"}, command);
  AddReadable(kLibraries, command);
  AddReadable(sandbox.readable, command);
  return command;
}

// Where the loader may look for the libraries of a user's own program.
Words LibraryFolders(const v1::Bundle& bundle) {
  Words folders = {"/usr", "/opt"};
  for (const std::string& flag : bundle.link_flags()) {
    for (const absl::string_view part : absl::StrSplit(flag, absl::ByAnyChar(",=:"))) {
      if (!part.empty() && part.front() == '/') folders.emplace_back(part);
    }
    if (flag.starts_with('/')) folders.push_back(flag);
  }
  return folders;
}

// Of the files that the program has deleted but keeps open.
uint64_t UnlinkedBytes(pid_t program, const fs::path& scratch) {
  struct stat folder{};
  if (stat(scratch.c_str(), &folder) != 0) return 0;
  uint64_t bytes = 0;
  std::error_code error;
  for (fs::directory_iterator entry(fmt::format("/proc/{}/fd", program), error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    struct stat file{};
    if (stat(entry->path().c_str(), &file) != 0) continue;
    if (file.st_nlink == 0 && file.st_dev == folder.st_dev) bytes += file.st_size;
  }
  return bytes;
}

}  // namespace

std::vector<std::string> Sandbox::Mechanisms(bool available) {
  Words names;
  if (confine::HasSeccomp() == available) names.emplace_back("seccomp");
  if ((confine::LandlockVersion() > 0) == available) names.emplace_back("landlock");
  return names;
}

Subprocess::Options Sandbox::ForCompiler(const fs::path& worker, const fs::path& scratch) const {
  Words command = CommonWords(*this, worker, scratch);
  AddReadable(kForCompilers, command);
  if (trusts_client) AddReadable(Words{"/"}, command);
#ifdef SIMDGYM_SANITIZED  // Its shadow memory takes terabytes of addresses.
  AddReadable(Words{"/proc"}, command);
#else
  command.insert(command.end(), {"--address-space", std::to_string(kCompilerAddressSpace)});
#endif
  command.insert(command.end(), {"--file-size", std::to_string(kCompilerFileBytes),
                                 "--start-processes", "yes", "--", worker});
  Words environment = {"TMPDIR=" + scratch.native()};
  for (const char* name : kCompilerVariables) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets any
    if (const char* value = std::getenv(name))
      environment.push_back(fmt::format("{}={}", name, value));
  }
  return {.command = command, .environment = environment, .directory = "/"};
}

Words Sandbox::ForProgram(const fs::path& program, const v1::Bundle& bundle,
                          const fs::path& scratch, uint64_t memory_bytes,
                          bool finds_libraries) const {
  Words command = CommonWords(*this, program, scratch);
  AddReadable(kForPrograms, command);
  if (trusts_client) {
    AddReadable(finds_libraries ? LibraryFolders(bundle) : Words{"/usr/share"}, command);
    for (const v1::ExternalFile& file : bundle.external_files())
      AddReadable(Words{file.path()}, command);
  }
  command.insert(command.end(),
                 {"--address-space", std::to_string(kAddressSpaceFactor * memory_bytes + kGigabyte),
                  "--file-size", std::to_string(kProgramFileBytes), "--open-files",
                  std::to_string(kProgramOpenFiles), "--", program});
  command.insert(command.end(), bundle.run_arguments().begin(), bundle.run_arguments().end());
  return command;
}

FileUse MeasureFiles(pid_t program, const fs::path& scratch) {
  FileUse use{.bytes = UnlinkedBytes(program, scratch)};
  int entries = 0;
  bool too_deep = false;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(scratch, error);
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    std::error_code is_no_file;
    const uintmax_t size = entry->file_size(is_no_file);
    if (!is_no_file) use.bytes += size;
    too_deep = entry.depth() >= kMaxScratchDepth;
    if (use.bytes > kMaxScratchBytes || ++entries > kMaxScratchEntries || too_deep) break;
  }
  use.is_excessive = use.bytes > kMaxScratchBytes || entries > kMaxScratchEntries || too_deep ||
                     error == std::errc::filename_too_long;
  return use;
}

std::string FindExcess(pid_t program, const fs::path& scratch) {
  struct stat tasks{};
  if (stat(fmt::format("/proc/{}/task", program).c_str(), &tasks) == 0 &&
      tasks.st_nlink > kMaxThreads + 2) {
    return fmt::format("starts more threads than the limit of {}", kMaxThreads);
  }
  if (!MeasureFiles(program, scratch).is_excessive) return "";
  return fmt::format("writes more than the limit of {} MB, {} files or {} levels of folders",
                     kMaxScratchBytes >> 20, kMaxScratchEntries, kMaxScratchDepth);
}

}  // namespace simdgym
