#include "client/tune/plain_build.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "client/tune/process.h"
#include "support/bundle_rules.h"

namespace simdgym::tune {
namespace {

namespace fs = std::filesystem;

constexpr double kCompileSeconds = 600;
constexpr size_t kMaxMessageBytes = 2000;

absl::Status WriteAll(const google::protobuf::RepeatedPtrField<v1::File>& files,
                      const fs::path& folder) {
  absl::Status status;
  for (const v1::File& file : files) status.Update(WriteFile(folder / file.path(), file.content()));
  return status;
}

}  // namespace

absl::StatusOr<PlainBuild> PlainBuild::Create(v1::Bundle bundle, const std::string& file,
                                              const v1::CompileSettings& settings,
                                              std::vector<std::string> compilers) {
  if (auto status = CheckPaths(bundle); !status.ok()) return status;
  absl::StatusOr<ScratchDirectory> scratch = ScratchDirectory::Create();
  if (!scratch.ok()) return scratch.status();
  const auto runs = [&](const std::string& name) {
    const auto ended = RunToEnd({name, "--version"}, scratch->path(), kCompileSeconds);
    return ended.ok() && ended->wait_status == 0 &&
           ended->output.find("clang") != std::string::npos;
  };
  std::error_code ignored;
  for (std::string& name : compilers) {
    if (name.find('/') != std::string::npos) name = fs::absolute(name, ignored);
  }
  const auto compiler = std::ranges::find_if(compilers, runs);
  if (compiler == compilers.end()) {
    return BadInput(
        "'{}' is no clang that runs here, and one must check the patch; name it with --cc",
        compilers.front());
  }
  PlainBuild build(std::move(bundle), file, settings, *compiler, *std::move(scratch));
  if (auto status = WriteAll(build.bundle_.files(), build.root()); !status.ok()) return status;
  return build;
}

std::string PlainBuild::Command() const {
  return fmt::format("{} {}", compiler_,
                     fmt::join(CompileFlagsFor(bundle_.sources(0), bundle_, settings_), " "));
}

absl::Status PlainBuild::Run(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {compiler_, "-w"});
  const absl::StatusOr<Ended> ended = RunToEnd(arguments, root(), kCompileSeconds);
  if (ended.ok()) remarks_ += ended->errors;
  if (!ended.ok() || ended->wait_status == 0) return ended.status();
  return BadInput("{} cannot build the program: {}", compiler_,
                  ended->errors.substr(0, kMaxMessageBytes));
}

absl::StatusOr<std::vector<std::string>> PlainBuild::Compile(
    const std::string& source, const std::vector<std::string>& more_flags) {
  absl::Status status = WriteFile(root() / file_, source);
  // A header may be in any source.
  const bool all = !std::exchange(has_compiled_, true) || file_ != bundle_.sources(0);
  std::vector<std::string> objects;
  for (const std::string& path : bundle_.sources()) {
    objects.push_back(scratch_.path() / fmt::format("{}.o", objects.size()));
    if (!status.ok() || (!all && path != file_)) continue;
    std::vector<std::string> arguments = CompileFlagsFor(path, bundle_, settings_);
    arguments.insert(arguments.end(), more_flags.begin(), more_flags.end());
    arguments.insert(arguments.end(), {"-c", "./" + path, "-o", objects.back()});
    status = Run(arguments);
  }
  if (!status.ok()) return status;
  return objects;
}

absl::StatusOr<fs::path> PlainBuild::Build(const std::string& name, const std::string& source) {
  remarks_.clear();
  const auto objects = Compile(source, {"-Rpass=^inline$", "-fno-caret-diagnostics"});
  if (!objects.ok()) return objects.status();
  fs::path program = scratch_.path() / name / "simdgym-program";
  std::error_code ignored;  // The linker reports it.
  fs::remove_all(program.parent_path(), ignored);
  fs::create_directories(program.parent_path(), ignored);
  std::vector<std::string> arguments = CompileFlagsFor(bundle_.sources(0), bundle_, settings_);
  if (std::ranges::any_of(bundle_.sources(), IsCxxSource))
    arguments.emplace_back("--driver-mode=g++");
  arguments.insert(arguments.end(), {"-x", "none"});
  arguments.insert(arguments.end(), objects->begin(), objects->end());
  arguments.insert(arguments.end(), bundle_.link_flags().begin(), bundle_.link_flags().end());
  arguments.insert(arguments.end(), {"-lm", "-o", program});
  absl::Status status = Run(arguments);
  status.Update(WriteAll(bundle_.inputs(), program.parent_path()));
  if (!status.ok()) return status;
  return program;
}

bool PlainBuild::InlinedFunction() const {
  const std::string qualified = bundle_.function().substr(0, bundle_.function().find('<'));
  const std::string name = qualified.substr(qualified.rfind(':') + 1);
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(remarks_, '\n'))) {
    const size_t end = line.find("' inlined into");
    if (end != std::string::npos && line.find(name, line.rfind('\'', end - 1)) < end) return true;
  }
  return false;
}

absl::StatusOr<bool> PlainBuild::HintsReorderFloats(const std::string& source) {
  std::vector<std::string> code;
  for (const char* setting : {"-hints-allow-reordering=false", "-hints-allow-reordering=true"}) {
    const auto objects = Compile(source, {"-mllvm", setting});
    if (!objects.ok()) return objects.status();
    code.emplace_back();
    for (const std::string& object : *objects) code.back() += ReadFile(object).value_or("");
  }
  return code[0] != code[1];
}

}  // namespace simdgym::tune
