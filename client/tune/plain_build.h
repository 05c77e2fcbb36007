// Builds a kernel's program with the clang command, as its user would. There the function may be
// inlined, which simdgym's own measurements rule out.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "simdgym/v1/kernel.pb.h"
#include "support/files.h"

namespace simdgym::tune {

class PlainBuild {
 public:
  /// `file` is the one that holds the loops. The first of `compilers` that is a clang is used.
  static absl::StatusOr<PlainBuild> Create(v1::Bundle bundle, const std::string& file,
                                           const v1::CompileSettings& settings,
                                           std::vector<std::string> compilers);

  /// For the first source, as the user would type it.
  std::string Command() const;

  /// Builds with `source` as the file's text. The program lies alone in a folder with its inputs.
  absl::StatusOr<std::filesystem::path> Build(const std::string& name, const std::string& source);

  /// Whether the code for `source` changes if hints are forbidden to reorder floats.
  absl::StatusOr<bool> HintsReorderFloats(const std::string& source);

  /// Whether the last build inlined the bundle's function. Names are matched loosely.
  bool InlinedFunction() const;

 private:
  PlainBuild(v1::Bundle bundle, std::string file, v1::CompileSettings settings,
             std::string compiler, ScratchDirectory scratch)
      : bundle_(std::move(bundle)),
        file_(std::move(file)),
        settings_(std::move(settings)),
        compiler_(std::move(compiler)),
        scratch_(std::move(scratch)) {}

  std::filesystem::path root() const { return scratch_.path() / "bundle"; }
  absl::Status Run(std::vector<std::string> arguments);
  /// Returns the objects' paths.
  absl::StatusOr<std::vector<std::string>> Compile(const std::string& source,
                                                   const std::vector<std::string>& more_flags);

  v1::Bundle bundle_;
  std::string file_;
  v1::CompileSettings settings_;
  std::string compiler_;
  ScratchDirectory scratch_;
  bool has_compiled_ = false;
  /// What the compiler printed for the last build.
  std::string remarks_;
};

}  // namespace simdgym::tune
