// What compilers and kernels may touch. docs/server.md says what that promises.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "simdgym/v1/kernel.pb.h"
#include "support/subprocess.h"

namespace simdgym {

struct Sandbox {
  /// Of "seccomp" and "landlock".
  static std::vector<std::string> Mechanisms(bool available);

  /// For a worker, which may write under `scratch` and start the linker.
  Subprocess::Options ForCompiler(const std::filesystem::path& worker,
                                  const std::filesystem::path& scratch) const;

  /// The command that runs a kernel's program, which may write under `scratch`. Of its user's
  /// libraries it may read the bundle's external files, or any if it `finds_libraries` for that
  /// list.
  std::vector<std::string> ForProgram(const std::filesystem::path& program,
                                      const v1::Bundle& bundle,
                                      const std::filesystem::path& scratch, uint64_t memory_bytes,
                                      bool finds_libraries) const;

  /// The server's one client is its own user, whose headers and libraries a build may name.
  bool trusts_client = false;
  /// Beside the system's headers and libraries.
  std::vector<std::string> readable = {};
};

struct FileUse {
  uint64_t bytes = 0;
  /// Past a limit; then not all is counted.
  bool is_excessive = false;
};

FileUse MeasureFiles(pid_t program, const std::filesystem::path& scratch);

/// Completes "the program ...", if it is past a limit that Linux cannot keep for it; else empty.
std::string FindExcess(pid_t program, const std::filesystem::path& scratch);

}  // namespace simdgym
