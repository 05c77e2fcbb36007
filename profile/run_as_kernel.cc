#include "profile/run_as_kernel.h"

#include <algorithm>
#include <ranges>

#include "support/files.h"
#include "support/text.h"

namespace simdgym::profile {
namespace {

namespace fs = std::filesystem;

// Not one that every program gets anyway, nor a plugin, which lies in a folder of its own.
bool IsFurtherSystemLibrary(const fs::path& file) {
  static const std::set<std::string> usual = {"libc",    "libm",       "libstdc++", "libgcc_s",
                                              "libgomp", "libpthread", "libdl",     "libmvec"};
  const std::string name = file.filename();
  const std::string folder = file.parent_path().filename();
  return (IsUnder(file, "/lib") || IsUnder(file, "/usr/lib") || IsUnder(file, "/usr/lib64") ||
          IsUnder(file, "/lib64")) &&
         (folder.starts_with("lib") || folder.ends_with("-linux-gnu")) && name.starts_with("lib") &&
         name.find(".so") != std::string::npos && !usual.contains(name.substr(0, name.find(".so")));
}

bool ReadsStream(const TracedProgram& program) {
  return !program.is_forked && program.standard_input != "/dev/null" &&
         program.standard_input_stamp.empty();
}

// A kernel's inputs are read after the run.
absl::Status CheckUnchanged(const fs::path& file, const std::string& stamp) {
  if (stamp.empty() || StampOf(file) == stamp) return absl::OkStatus();
  return Unusable("the command changes {} after the program has read it; have it write elsewhere",
                  DecodeText(file.native()));
}

bool IsNamedBy(const TracedProgram& program, const fs::path& file) {
  return std::ranges::any_of(program.arguments, [&](const std::string& word) {
    return word.ends_with(file.filename().native());
  });
}

}  // namespace

std::string NoteOnRun(const TracedProgram& program) {
  const std::string name = program.executable.filename();
  if (program.is_forked || program.forks) {
    return name +
           " forks. The shares cover all its processes, but only a nest that runs in the "
           "first one, before any fork, can be tuned or harvested";
  }
  if (program.starts_threads) {
    return name +
           " starts threads. The shares cover them all, but a nest can be tuned or "
           "harvested only while no other thread runs; try it with one thread";
  }
  if (ReadsStream(program)) {
    return name +
           " reads a pipe, which cannot be read again. To tune or harvest it, give it a "
           "file with <";
  }
  if (!program.environment.empty()) {
    return DecodeText(
        fmt::format("the command sets {} for {}. A patch is timed and checked with that, but a "
                    "kernel's input is "
                    "captured without it",
                    fmt::join(std::views::keys(program.environment), ", "), name));
  }
  return "";
}

absl::Status AddRun(const TracedProgram& program, v1::KernelSource& source) {
  if (program.is_forked) return Unusable("it runs in a process that the program forks");
  if (ReadsStream(program)) return Unusable("the program reads a pipe; give it a file with <");
  if (!std::ranges::all_of(program.arguments, IsUtf8) || !IsUtf8(program.directory.native()) ||
      !IsUtf8(program.standard_input))
    return Unusable("the program's arguments or its folder are not UTF-8");
  source.set_directory(program.directory);
  source.mutable_run_arguments()->Assign(program.arguments.begin(), program.arguments.end());
  if (program.standard_input != "/dev/null") source.set_standard_input(program.standard_input);
  RETURN_IF_ERROR(CheckUnchanged(program.standard_input, program.standard_input_stamp));
  const auto is_near = [&](const fs::path& file) {
    return IsUtf8(file.native()) && IsUnder(file, program.directory) && program.directory != "/";
  };
  for (const auto& [file, stamp] : program.read_files) {
    const std::string name = file.filename();
    if (IsFurtherSystemLibrary(file)) source.add_build_arguments("-l:" + name);
    if (name.starts_with("lib") && name.find(".so") != std::string::npos) continue;
    if (is_near(file) || IsNamedBy(program, file)) RETURN_IF_ERROR(CheckUnchanged(file, stamp));
    if (is_near(file)) source.add_input_files(file.lexically_relative(program.directory));
  }
  // Their folders must be there, and a kernel has only those that hold a file.
  for (const fs::path& file : program.written_files) {
    std::error_code ignored;
    if (is_near(file) && file.parent_path() != program.directory &&
        fs::is_regular_file(file, ignored))
      source.add_input_files(file.lexically_relative(program.directory));
  }
  return absl::OkStatus();
}

}  // namespace simdgym::profile
