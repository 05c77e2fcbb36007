// A program's sources and flags, by their absolute paths on the client.
#pragma once

#include <array>
#include <map>

#include "compiler/flags.h"
#include "loaders/client_files.h"

namespace simdgym {

class BundleFileSystem;

/// What compilers took until the 2020s, and clang takes only with these flags.
inline constexpr std::array kFlagsForOldC = {
    "-Wno-return-mismatch", "-Wno-implicit-function-declaration", "-Wno-implicit-int",
    "-Wno-int-conversion", "-Wno-incompatible-pointer-types"};

struct Build {
  /// The first source defines the function.
  BuildArguments arguments;
  /// For these sources, in place of `arguments.compile`.
  std::map<std::filesystem::path, std::vector<Flag>> own_flags = {};

  /// The flags of all the sources, and of the linker.
  std::vector<Flag> AllFlags() const;

  /// The build and the given files, with paths relative to `root`.
  v1::Bundle BundleUnder(const std::filesystem::path& root,
                         const std::map<std::string, const std::string*>& files) const;
};

/// The build with all the client's files so far, each under its own absolute path.
v1::Bundle BundleInPlace(const Build& build, const ClientFiles& files);

/// After clang has read such a bundle: asks for what it missed. What it found on this machine, and
/// no package of the system owns, becomes one of `files`, so that the kernel's id covers it.
void AskForMissing(const BundleFileSystem& seen, ClientFiles& files);

}  // namespace simdgym
