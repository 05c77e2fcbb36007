// What a bundle means, for the server's compiler and for a client that builds it with clang.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "simdgym/v1/kernel.pb.h"
#include "support/errors.h"

namespace simdgym {

/// A folder that holds a file of this name is that manifest's dataset.
inline constexpr const char* kManifestName = "simdgym.toml";

bool IsCxxSource(const std::filesystem::path& path);
bool IsSource(const std::filesystem::path& path);

/// The flags of the clang command for one of the bundle's sources.
std::vector<std::string> CompileFlagsFor(const std::string& source, const v1::Bundle& bundle,
                                         const v1::CompileSettings& settings);

/// The bundle's path for the file that holds its nest.
const std::string& FileOfNest(const v1::Bundle& bundle);

/// For messages: the function's name in quotes, or "the nest at line 7".
std::string KernelText(const v1::Bundle& bundle);

/// Refuses a bundle that lacks a source, or whose files would not stay in their folder.
absl::Status CheckPaths(const v1::Bundle& bundle);

}  // namespace simdgym
