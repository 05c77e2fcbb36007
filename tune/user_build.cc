#include "tune/user_build.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>
#include <thread>

#include "api/bundle_rules.h"
#include "support/arch.h"
#include "support/parallel.h"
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

CompileCommand WithCompiler(CompileCommand command, const std::string& compiler, bool is_clang) {
  const bool is_cxx =
      fs::path(command.compiler).filename().native().find("++") != std::string::npos;
  command.compiler = compiler;
  if (!is_clang) return command;
  if (is_cxx) command.flags.insert(command.flags.begin(), "--driver-mode=g++");
  // The flags were written for another compiler.
  command.flags.insert(
      command.flags.end(),
      {"-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument", "-Qunused-arguments"});
  return command;
}

// Assembly and Fortran have commands too, and Bear records clang's child beside clang. A
// precompiled header is read through its users' commands.
bool MayCompileLoops(const CompileCommand& command) {
  static const std::set<std::string> other_languages = {
      ".s", ".sx", ".asm", ".nasm", ".f", ".for", ".f77", ".f90", ".f95", ".f03", ".f08", ".rc"};
  const auto has = [&](const char* flag) { return std::ranges::count(command.flags, flag) > 0; };
  return !has("c-header") && !has("c++-header") && !has("-cc1") &&
         !other_languages.contains(absl::AsciiStrToLower(command.source.extension().native()));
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
    return BadInput("the loops are in the system header {}; tune a copy of that file",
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
absl::StatusOr<std::string> UserBuild::FindCompiler() {
  Words names = {fmt::format("clang-{}", MajorOf(subject_.server_compiler)), "clang"};
  if (!subject_.compiler.empty()) names = {subject_.compiler};
  for (std::string name : names) {
    std::error_code ignored;
    if (name.find('/') != std::string::npos) name = fs::absolute(name, ignored);
    const absl::StatusOr<CompilerFacts> facts = overlay_->Examine(name);
    if (facts.ok() && (facts->is_clang() || subject_.may_transform)) return name;
    if (facts.ok())
      return BadInput("'{}' is not clang, and only clang follows pragmas; name a clang with --cc",
                      name);
  }
  return BadInput("cannot run '{}' as the {} that checks the patch; name it with --cc",
                  names.front(), subject_.may_transform ? "compiler" : "clang");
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

CompileCommand UserBuild::PlainCommand(const std::string& source,
                                       const std::string& compiler) const {
  CompileCommand command{root_, compiler,
                         CompileFlagsFor(source, subject_.bundle, subject_.settings), source};
  if (!IsGenerated(source)) return WithUsersFlags(std::move(command));
  command.source = scratch_.path() / source;
  return command;
}

// Empty if the project's own compilers serve.
absl::StatusOr<std::string> UserBuild::ChooseCompiler(const std::vector<CompileCommand>& project) {
  if (!is_project() || !subject_.compiler.empty()) return FindCompiler();
  const std::string& own = project[subject_.kernel.project().commands().at(0)].compiler;
  const absl::StatusOr<CompilerFacts> facts = overlay_->Examine(own);
  if (!facts.ok()) {
    return BadInput("the project's compiler must check the patch, but {}; name another with --cc",
                    MessageOf(facts.status()));
  }
  if (facts->is_clang() || subject_.may_transform) return "";
  ignores_pragmas_ = DecodeText(
      fmt::format("this project is built by {}, which is not clang. GCC and other compilers "
                  "ignore these pragmas, so that build gains nothing from them",
                  own));
  return FindCompiler();
}

absl::Status UserBuild::ChooseCommands(const std::vector<CompileCommand>& project) {
  const v1::ProjectBuild& chosen = subject_.kernel.project();
  ASSIGN_OR_RETURN(const std::string compiler, ChooseCompiler(project));
  const bool replaces_compiler = !compiler.empty();
  const bool is_clang =
      replaces_compiler && overlay_->Examine(compiler).value_or(CompilerFacts()).is_clang();
  const auto adapt = [&](CompileCommand command) {
    command.flags.insert(command.flags.end(), chosen.added_flags().begin(),
                         chosen.added_flags().end());
    return WithUsersFlags(replaces_compiler ? WithCompiler(std::move(command), compiler, is_clang)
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
      program_.push_back(
          PlainCommand(source, replaces_compiler ? compiler : first_command().compiler));
    }
    if (!IsGenerated(source)) all_.push_back(program_.back());
  }
  const auto add = [&](const CompileCommand& command) {
    if (std::ranges::count(all_, command) == 0) all_.push_back(command);
  };
  for (const CompileCommand& command : project) {
    if (!MayCompileLoops(command)) continue;
    // With --cc, the commands may be from a machine that has another compiler.
    if (subject_.compiler.empty() || overlay_->Examine(command.compiler).ok()) add(command);
    if (replaces_compiler) add(WithCompiler(command, compiler, is_clang));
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

absl::Status UserBuild::CompileInto(const std::string& object, size_t source,
                                    const std::string& text) {
  const CompileCommand& command = program_[source];
  // Without line numbers, equal code gives an equal program.
  ASSIGN_OR_RETURN(const Ended ended,
                   overlay_->Compile(command, {"-w", "-g0", "-c", "-o", object}, text));
  if (ended.wait_status == 0) return absl::OkStatus();
  return Unusable("{} cannot build the program: {}", command.compiler, FirstError(ended));
}

absl::StatusOr<fs::path> UserBuild::Build(const std::string& name, const std::string& text,
                                          const Words& more_objects) {
  const bool is_first = reads_file_.empty();
  reads_file_.resize(program_.size(), 1);
  Words objects(program_.size());
  std::mutex mutex;
  const auto compile = [&](size_t index) -> absl::Status {
    const CompileCommand& command = program_[index];
    objects[index] = scratch_.path() / fmt::format("{}.o", index);
    if (is_first && index > 0)
      reads_file_[index] = static_cast<char>(overlay_->IsReadBy(command).value_or(true));
    if (reads_file_[index] != 0 || overlay_->replaces_others())
      return CompileInto(objects[index], index, text);
    if (!is_first) return absl::OkStatus();
    const std::string key = fmt::format("{} {} {}", command.directory.string(), command.Text(),
                                        command.source.string());
    std::unique_lock lock(mutex);
    if (subject_.objects->contains(key))
      return WriteFile(objects[index], subject_.objects->at(key));
    lock.unlock();
    RETURN_IF_ERROR(CompileInto(objects[index], index, text));
    lock.lock();
    ASSIGN_OR_RETURN((*subject_.objects)[key], ReadFile(objects[index]));
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(ForEachInParallel(program_.size(), std::thread::hardware_concurrency(), compile));
  objects.insert(objects.begin(), more_objects.begin(), more_objects.end());
  fs::path program = scratch_.path() / (name + ".program");
  RETURN_IF_ERROR(Link(objects, program));
  return program;
}

absl::StatusOr<std::string> UserBuild::CompileHelper(const std::string& text) {
  RETURN_IF_ERROR(WriteFile(scratch_.path() / "helper.c", text));
  Words words = {
      first_command().compiler, "-O2", "-fPIC", "-std=gnu99", "-x", "c", "-c", "helper.c"};
  if (std::ranges::count(first_command().flags, "-m32") > 0) words.emplace_back("-m32");
  ASSIGN_OR_RETURN(const Ended ended, RunToEnd({words, scratch_.path(), kLinkSeconds}, scratch_));
  if (ended.wait_status != 0)
    return Unusable("{} cannot compile C: {}", words.front(), FirstError(ended));
  return scratch_.path() / "helper.o";
}

bool UserBuild::IsByClang() {
  return overlay_->Examine(first_command().compiler).value_or(CompilerFacts()).is_clang();
}

// Compile commands do not say how a program is linked, so the flags are the first source's.
absl::Status UserBuild::Link(const Words& objects, const fs::path& program) {
  const v1::Bundle& bundle = subject_.bundle;
  Words words = {first_command().compiler, "-w"};
  std::ranges::copy(first_command().flags, std::back_inserter(words));
  words.insert(words.end(), {"-x", "none"});
  const bool is_cxx = std::ranges::any_of(bundle.sources(), IsCxxSource);
  if (is_cxx && IsByClang()) words.emplace_back("--driver-mode=g++");
  words.insert(words.end(), objects.begin(), objects.end());
  for (const std::string& flag : bundle.link_flags()) {
    const bool is_file = std::ranges::count(bundle.files(), flag, &v1::File::path) > 0;
    words.push_back(is_file ? (root_ / flag).native() : flag);
  }
  if (is_cxx && !IsByClang()) words.emplace_back("-lstdc++");
  words.insert(words.end(), {"-lm", "-o", program});
  ASSIGN_OR_RETURN(const Ended ended,
                   RunToEnd({words, first_command().directory, kLinkSeconds}, scratch_));
  if (ended.wait_status == 0) return absl::OkStatus();
  return Unusable("{} cannot link the program: {}", words.front(), FirstError(ended));
}

absl::StatusOr<bool> UserBuild::SpecializesFunction() {
  // A nest's code depends on the function around it.
  if (!IsByClang() || subject_.bundle.has_nest()) return true;
  const std::string& function = subject_.bundle.function();
  const std::string qualified = function.substr(0, function.find('<'));
  const std::string name = qualified.substr(qualified.rfind(':') + 1);
  const fs::path ir = scratch_.path() / "first.ll";
  const Words flags = {
      "-w", "-S", "-emit-llvm", "-o", ir, "-Rpass=^inline$", "-fno-caret-diagnostics"};
  ASSIGN_OR_RETURN(const Ended ended, overlay_->Compile(first_command(), flags, subject_.text));
  for (const std::string& line :
       Words(absl::StrSplit(ended.errors + ReadFile(ir).value_or(""), '\n'))) {
    const size_t end = line.find("' inlined into");
    if (end != std::string::npos && line.find(name, line.rfind('\'', end - 1)) < end) return true;
    // The compiler knows all the calls of a static function, and may build their constants in.
    const size_t symbol = line.find('@');
    if (line.starts_with("define internal ") && line.find(name, symbol) < line.find('(', symbol))
      return true;
  }
  return false;
}

}  // namespace simdgym::tune
