// What a manifest names, so that a server may have those files too.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace simdgym {

/// The manifest that `dataset` is or holds. Empty if there is none.
std::filesystem::path ManifestOf(const std::filesystem::path& dataset);

/// Its words that may be paths, which start from its folder. None if it cannot be read.
std::vector<std::string> PathsInManifest(const std::filesystem::path& manifest);

}  // namespace simdgym
