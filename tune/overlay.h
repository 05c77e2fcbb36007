// Runs the user's compile commands as if one of their files had other text. The user's tree is
// never written to.
#pragma once

#include <map>
#include <mutex>

#include "tune/compile_command.h"
#include "tune/process.h"

namespace simdgym::tune {

struct CompilerFacts {
  bool is_clang() const { return clang_major > 0; }

  /// 0 for another compiler.
  int clang_major = 0;
};

/// Thread-safe.
class Overlay {
 public:
  /// `file` exists. `scratch` outlives this.
  Overlay(std::filesystem::path file, const ScratchDirectory& scratch)
      : file_(std::move(file)), scratch_(scratch) {}

  const std::filesystem::path& file() const { return file_; }

  /// From now on, every command also sees `text` in this other file. Not thread-safe.
  void AlsoReplace(const std::filesystem::path& file, std::string text) {
    others_[file] = std::move(text);
  }
  bool replaces_others() const { return !others_.empty(); }

  /// kFailedPrecondition if the compiler does not run, or would not see the other text.
  absl::StatusOr<CompilerFacts> Examine(const std::string& compiler);

  /// Runs `command` with `more_flags`, which name any output, and with `text` in the file.
  absl::StatusOr<Ended> Compile(const CompileCommand& command,
                                const std::vector<std::string>& more_flags,
                                const std::string& text) const;

  /// Whether the command reads the file. kFailedPrecondition if its preprocessor fails.
  absl::StatusOr<bool> IsReadBy(const CompileCommand& command) const;

 private:
  absl::StatusOr<CompilerFacts> Probe(const std::string& compiler) const;

  const std::filesystem::path file_;
  const ScratchDirectory& scratch_;
  std::map<std::filesystem::path, std::string> others_;
  std::mutex mutex_;
  std::map<std::string, absl::StatusOr<CompilerFacts>> compilers_;
};

/// The compiler's first error, or else its last line. Never empty.
std::string FirstError(const Ended& compiled);

}  // namespace simdgym::tune
