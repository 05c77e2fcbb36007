// Tells the files of the system's packages from a user's own. Only the former may stay out of a
// kernel's id.
#pragma once

#include <filesystem>

namespace simdgym {

/// Whether it lies where packages put their files: in /usr but for /usr/local, or with the
/// compiler.
bool IsInSystemFolder(const std::filesystem::path& path);

/// Whether it also is a package's, where dpkg can tell. The first call takes some milliseconds.
bool IsSystemFile(const std::filesystem::path& path);

/// What IsSystemFile reads.
inline constexpr const char* kPackageLists = "/var/lib/dpkg/info";

}  // namespace simdgym
