// What a bundle means, for the server's compiler and for a client that builds it with clang.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "simdgym/v1/kernel.pb.h"
#include "support/errors.h"

namespace simdgym {

bool IsCxxSource(const std::filesystem::path& path);
bool IsSource(const std::filesystem::path& path);

/// The flags of the clang command for one of the bundle's sources.
std::vector<std::string> CompileFlagsFor(const std::string& source, const v1::Bundle& bundle,
                                         const v1::CompileSettings& settings);

/// Refuses a bundle that lacks a source, or whose files would not stay in their folder.
absl::Status CheckPaths(const v1::Bundle& bundle);

}  // namespace simdgym
