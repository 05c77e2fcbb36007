// A program's sources and flags, by their absolute paths on the client.
#pragma once

#include <map>

#include "compiler/flags.h"
#include "corpus/client_files.h"

namespace simdgym {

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

}  // namespace simdgym
