#include "client/tune/user_build.h"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "support/arch.h"
#include "support/bundle_rules.h"
#include "support/text.h"

namespace simdgym::tune {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr double kLinkSeconds = 600;

bool StartsWithAny(const std::string& word, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return word.starts_with(prefix); });
}

// The server leaves these out, although they change the code.
bool ServerDrops(const std::string& flag) {
  return StartsWithAny(flag, {"-fno-vectorize", "-fno-tree-vectorize", "-flto", "-fsanitize",
                              "-fprofile-", "--coverage", "-pg", "-finstrument-"});
}

std::string LastWithPrefix(const Words& flags, std::string_view prefix) {
  std::string last;
  for (const std::string& flag : flags) {
    if (flag.starts_with(prefix)) last = flag.substr(prefix.size());
  }
  return last;
}

// "clang 22.1.8" has 22.
int MajorOf(const std::string& server_compiler) {
  return static_cast<int>(
      std::strtol(server_compiler.c_str() + server_compiler.find(' ') + 1, nullptr, 10));
}

// A main that the server wrote.
bool IsGenerated(const std::string& path) { return fs::path(path).stem() == "simdgym_main"; }

CompileCommand WithClang(CompileCommand command, const std::string& clang) {
  const bool is_cxx =
      fs::path(command.compiler).filename().native().find("++") != std::string::npos;
  command.compiler = clang;
  if (is_cxx) command.flags.insert(command.flags.begin(), "--driver-mode=g++");
  // The flags were written for another compiler.
  command.flags.insert(
      command.flags.end(),
      {"-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument", "-Qunused-arguments"});
  return command;
}

// Assembly and Fortran have commands too. A precompiled header is read through its users' commands.
bool CompilesCOrCxx(const CompileCommand& command) {
  const auto has = [&](const char* flag) { return std::ranges::count(command.flags, flag) > 0; };
  if (has("c-header") || has("c++-header")) return false;
  const fs::path extension = command.source.extension();
  return IsSource(command.source) || has("c") || has("c++") || has("-xc") || has("-xc++") ||
         extension == ".cu" || extension == ".m" || extension == ".mm" || extension == ".cppm";
}

}  // namespace

absl::StatusOr<std::unique_ptr<UserBuild>> UserBuild::Create(Subject subject) {
  RETURN_IF_ERROR(CheckPaths(subject.bundle));
  std::vector<CompileCommand> project;
  if (const v1::KernelSource& source = subject.kernel.source(); subject.kernel.has_project()) {
    ASSIGN_OR_RETURN(project,
                     ReadCompileCommands(fs::path(source.directory()) / source.compile_commands()));
    const auto& positions = subject.kernel.project().commands();
    const auto is_gone = [&](const auto& entry) { return entry.second >= project.size(); };
    if (positions.count(0) == 0 || std::any_of(positions.begin(), positions.end(), is_gone)) {
      return BadInput("the compile commands have changed");
    }
  }
  ASSIGN_OR_RETURN(ScratchDirectory scratch, ScratchDirectory::Create());
  std::unique_ptr<UserBuild> build(new UserBuild(std::move(subject), std::move(scratch)));
  RETURN_IF_ERROR(build->FindFiles(project));
  RETURN_IF_ERROR(build->ChooseCommands(project));
  return build;
}

absl::Status UserBuild::FindFiles(const std::vector<CompileCommand>& project) {
  const v1::Bundle& bundle = subject_.bundle;
  const v1::KernelSource& source = subject_.kernel.source();
  if (std::ranges::count(bundle.files(), subject_.file, &v1::File::path) == 0) {
    return BadInput("the loops lie in {}, which is the system's; tune a copy of that file",
                    subject_.file);
  }
  const bool is_servers = source.path().empty();
  root_ = is_servers ? scratch_.path() / bundle.sources(0)
                     : fs::path(source.directory()) / source.path();
  if (is_project()) {
    const CompileCommand& first = project[subject_.kernel.project().commands().at(0)];
    root_ = first.directory / first.source;
  }
  root_ = root_.lexically_normal();
  for ([[maybe_unused]] const fs::path& part : fs::path(bundle.sources(0)))
    root_ = root_.parent_path();

  for (const v1::File& file : bundle.files()) {
    if (is_servers || IsGenerated(file.path())) {
      RETURN_IF_ERROR(WriteFile(scratch_.path() / file.path(), file.content()));
    } else if (ReadFile(root_ / file.path()).value_or("") != file.content()) {
      return BadInput("{} has changed", (root_ / file.path()).string());
    }
  }
  std::error_code ignored;
  overlay_.emplace(root_ / subject_.file, scratch_);
  target_ = is_servers ? PatchTarget{fs::current_path(ignored), subject_.file}
                       : TargetOf(overlay_->file());
  return absl::OkStatus();
}

// Pragmas suit the version of clang that they were measured with.
absl::StatusOr<std::string> UserBuild::FindClang() {
  Words names = {fmt::format("clang-{}", MajorOf(subject_.server_compiler)), "clang"};
  if (!subject_.compiler.empty()) names = {subject_.compiler};
  for (std::string name : names) {
    std::error_code ignored;
    if (name.find('/') != std::string::npos) name = fs::absolute(name, ignored);
    if (overlay_->Examine(name).value_or(CompilerFacts()).is_clang()) return name;
  }
  return BadInput(
      "'{}' is no clang that runs here, and one must check the patch; name it with --cc",
      names.front());
}

// What the user gave after --, and a bundle does not keep.
CompileCommand UserBuild::WithUsersFlags(CompileCommand command) const {
  for (const std::string& word : subject_.kernel.source().build_arguments()) {
    const bool is_warning =
        StartsWithAny(word, {"-W", "-pedantic"}) && word.find(',') == std::string::npos;
    if (is_warning || word.starts_with("-O") || ServerDrops(word)) command.flags.push_back(word);
  }
  return command;
}

CompileCommand UserBuild::PlainCommand(const std::string& source, const std::string& clang) const {
  CompileCommand command{root_, clang, CompileFlagsFor(source, subject_.bundle, subject_.settings),
                         source};
  if (!IsGenerated(source)) return WithUsersFlags(std::move(command));
  command.source = scratch_.path() / source;
  return command;
}

absl::Status UserBuild::ChooseCommands(const std::vector<CompileCommand>& project) {
  const v1::ProjectBuild& chosen = subject_.kernel.project();
  const std::string own = is_project() ? project[chosen.commands().at(0)].compiler : "";
  std::string clang = own;
  bool replaces_compiler = !subject_.compiler.empty();
  if (is_project() && !replaces_compiler) {
    const absl::StatusOr<CompilerFacts> facts = overlay_->Examine(own);
    if (!facts.ok()) {
      return BadInput("the project's compiler must check the patch, but {}; name another with --cc",
                      MessageOf(facts.status()));
    }
    replaces_compiler = !facts->is_clang();
    if (replaces_compiler) {
      ignores_pragmas_ = DecodeText(
          fmt::format("this project is built by {}, which is not clang. GCC and other compilers "
                      "ignore these pragmas, so that build gains nothing from them",
                      own));
    }
  }
  if (!is_project() || replaces_compiler) {
    ASSIGN_OR_RETURN(clang, FindClang());
  }
  const auto adapt = [&](CompileCommand command) {
    command.flags.insert(command.flags.end(), chosen.added_flags().begin(),
                         chosen.added_flags().end());
    return WithUsersFlags(replaces_compiler ? WithClang(std::move(command), clang)
                                            : std::move(command));
  };

  for (uint32_t index = 0; const std::string& source : subject_.bundle.sources()) {
    const auto position = chosen.commands().find(index++);
    if (position != chosen.commands().end()) {
      program_.push_back(adapt(project[position->second]));
    } else if (is_project() && !IsGenerated(source)) {  // Compiled like the function's source.
      program_.push_back(program_.front());
      program_.back().source = root_ / source;
    } else {
      program_.push_back(PlainCommand(source, clang));
    }
    if (!IsGenerated(source)) all_.push_back(program_.back());
  }
  const auto add = [&](const CompileCommand& command) {
    if (std::ranges::count(all_, command) == 0) all_.push_back(command);
  };
  for (const CompileCommand& command : project) {
    if (!CompilesCOrCxx(command)) continue;
    // With --cc, the commands may be from a machine that has another compiler.
    if (subject_.compiler.empty() || overlay_->Examine(command.compiler).ok()) add(command);
    if (replaces_compiler) add(WithClang(command, clang));
  }
  return absl::OkStatus();
}

bool UserBuild::MatchesServer() {
  const CompileCommand& command = first_command();
  const std::string level = LastWithPrefix(command.flags, "-O");
  const std::string& target = subject_.settings.target();
  const bool is_fast = level == "fast" || std::ranges::count(command.flags, "-ffast-math") > 0;
  return overlay_->Examine(command.compiler).value_or(CompilerFacts()).clang_major ==
             MajorOf(subject_.server_compiler) &&
         (level == "3" || level == "fast") && std::ranges::none_of(command.flags, ServerDrops) &&
         (target.empty() || target == LastWithPrefix(command.flags, arch::kTargetFlag)) &&
         (subject_.settings.fp() != v1::FAST || is_fast);
}

absl::StatusOr<fs::path> UserBuild::Build(const std::string& name, const std::string& text) {
  remarks_.clear();
  Words objects;
  for (size_t index = 0; index < program_.size(); ++index) {
    const CompileCommand& command = program_[index];
    objects.push_back(scratch_.path() / fmt::format("{}.o", index));
    if (up_to_date_.contains(index)) continue;
    ASSIGN_OR_RETURN(const CompilerFacts facts, overlay_->Examine(command.compiler));
    Words flags = {"-w", "-c", "-o", objects.back()};
    if (facts.is_clang()) flags.insert(flags.end(), {"-Rpass=^inline$", "-fno-caret-diagnostics"});
    ASSIGN_OR_RETURN(const Ended ended, overlay_->Compile(command, flags, text));
    if (ended.wait_status != 0)
      return Unusable("{} cannot build the program: {}", command.compiler, FirstError(ended));
    remarks_ += ended.errors;
    if (index > 0 && !overlay_->IsReadBy(command).value_or(true)) up_to_date_.insert(index);
  }
  fs::path program = scratch_.path() / (name + ".program");
  RETURN_IF_ERROR(Link(objects, program));
  return program;
}

// Compile commands do not say how a program is linked, so the flags are the first source's.
absl::Status UserBuild::Link(const Words& objects, const fs::path& program) {
  const v1::Bundle& bundle = subject_.bundle;
  Words words = {first_command().compiler, "-w"};
  for (const std::string& flag : first_command().flags) {
    const bool matters =
        StartsWithAny(flag, {"-f", "-m", "-O", "-stdlib=", "--", "-pthread", "-pg", "-static"});
    if (matters && flag != "-mllvm") words.push_back(flag);
  }
  if (std::ranges::any_of(bundle.sources(), IsCxxSource)) words.emplace_back("--driver-mode=g++");
  words.insert(words.end(), objects.begin(), objects.end());
  words.insert(words.end(), bundle.link_flags().begin(), bundle.link_flags().end());
  words.insert(words.end(), {"-lm", "-o", program});
  ASSIGN_OR_RETURN(const Ended ended, RunToEnd({words, root_, kLinkSeconds}, scratch_));
  if (ended.wait_status == 0) return absl::OkStatus();
  return Unusable("{} cannot link the program: {}", words.front(), FirstError(ended));
}

bool UserBuild::InlinedFunction() const {
  const std::string& function = subject_.bundle.function();
  const std::string qualified = function.substr(0, function.find('<'));
  const std::string name = qualified.substr(qualified.rfind(':') + 1);
  for (const std::string& line : Words(absl::StrSplit(remarks_, '\n'))) {
    const size_t end = line.find("' inlined into");
    if (end != std::string::npos && line.find(name, line.rfind('\'', end - 1)) < end) return true;
  }
  return false;
}

}  // namespace simdgym::tune
