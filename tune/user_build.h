// The user's own build of a kernel's program: with -p the project's commands, and otherwise the
// clang command that the manual promises. There the function may be inlined, which the server's
// measurements rule out.
#pragma once

#include <memory>
#include <optional>

#include "simdgym/v1/kernel.pb.h"
#include "tune/overlay.h"
#include "tune/patch.h"

namespace simdgym::tune {

/// The objects of unpatched sources, by their commands. The builds of one program may share them.
using Objects = std::map<std::string, std::string>;

/// The file that a patch is for, and the kernel through which it was found.
struct Subject {
  /// As the server loaded it, with its source.
  v1::Kernel kernel;
  v1::Bundle bundle;
  /// The user's.
  v1::CompileSettings settings;
  /// The bundle's path for the file, and its content.
  std::string file;
  std::string text;
  /// As in ServerInfo.
  std::string server_compiler;
  /// The user's --cc, or nothing.
  std::string compiler;
  /// The patch may have new loops, which help under any compiler. Otherwise a clang stands in for
  /// one that ignores pragmas.
  bool may_transform = false;
  std::shared_ptr<Objects> objects = std::make_shared<Objects>();
  /// The variables that the program gets besides those of this process.
  std::map<std::string, std::string> environment = {};
};

class UserBuild {
 public:
  static absl::StatusOr<std::unique_ptr<UserBuild>> Create(Subject subject);

  const Subject& subject() const { return subject_; }
  const PatchTarget& target() const { return target_; }
  const ScratchDirectory& scratch() const { return scratch_; }
  Overlay& overlay() { return *overlay_; }
  bool is_project() const { return subject_.kernel.has_project(); }

  /// Set if the project's compiler is not clang, and the user named no other.
  const std::string& ignores_pragmas() const { return ignores_pragmas_; }

  /// Of the source that defines the function.
  const CompileCommand& first_command() const { return program_.front(); }

  /// Every command that the user is known to run, for any program.
  const std::vector<CompileCommand>& all_commands() const { return all_; }

  /// Whether it generates the code that the server does: the same clang, level and target.
  bool MatchesServer();

  /// Builds the program with `text` in the file, and returns its path. A later build of the same
  /// `name` replaces it. kFailedPrecondition if the compiler or the linker fails.
  absl::StatusOr<std::filesystem::path> Build(const std::string& name, const std::string& text,
                                              const std::vector<std::string>& more_objects = {});

  /// Compiles a C source of our own, and returns the object's path.
  absl::StatusOr<std::string> CompileHelper(const std::string& text);

  bool IsByClang();

  /// Whether it may fit the bundle's function to its callers, as by inlining it. Names are matched
  /// loosely.
  absl::StatusOr<bool> SpecializesFunction();

 private:
  UserBuild(Subject subject, ScratchDirectory scratch)
      : subject_(std::move(subject)), scratch_(std::move(scratch)) {}

  absl::Status FindFiles(const std::vector<CompileCommand>& project);
  absl::StatusOr<std::string> FindCompiler();
  absl::StatusOr<std::string> ChooseCompiler(const std::vector<CompileCommand>& project);
  absl::Status ChooseCommands(const std::vector<CompileCommand>& project);
  CompileCommand PlainCommand(const std::string& source, const std::string& compiler) const;
  CompileCommand WithUsersFlags(CompileCommand command) const;
  absl::Status CompileInto(const std::string& object, size_t source, const std::string& text);
  absl::Status Link(const std::vector<std::string>& objects, const std::filesystem::path& program);

  const Subject subject_;
  const ScratchDirectory scratch_;
  /// Where the bundle's paths start.
  std::filesystem::path root_;
  PatchTarget target_;
  std::optional<Overlay> overlay_;
  std::string ignores_pragmas_;
  /// By source of the bundle.
  std::vector<CompileCommand> program_;
  std::vector<CompileCommand> all_;
  /// By source of the bundle, once that is known.
  std::vector<char> reads_file_;
};

}  // namespace simdgym::tune
