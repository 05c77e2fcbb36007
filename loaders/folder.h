// Tells, by their outlines, which sources of a folder are kernels, and what builds each.
#pragma once

#include <vector>

#include "compiler/flags.h"
#include "loaders/client_files.h"

namespace simdgym {

/// Each kernel's source starts as a copy of `named`, whose path is the folder.
void ListFolder(const v1::KernelSource& named, const v1::ListKernelsRequest::Folder& folder,
                ClientFiles& files, v1::ListKernelsResponse& response);

struct ListedSource {
  std::filesystem::path path;
  /// Its own, which come before those that the user gave.
  std::vector<Flag> flags = {};
};

/// One kernel for each function with a loop in `sources`, which something else knows how to build.
void ListFunctions(const v1::KernelSource& named, const std::vector<ListedSource>& sources,
                   ClientFiles& files, v1::ListKernelsResponse& response);

}  // namespace simdgym
