// Turns what a client sent into a bundle.
#pragma once

#include "loaders/client_files.h"
#include "simdgym/internal/worker.pb.h"
#include "support/errors.h"

namespace simdgym {

/// Gives the files that the build still needs or, if there are none, the bundle. The bundle is the
/// same wherever the client's folder lies.
/// Only a `trusted` client's flags may name paths of this machine.
absl::StatusOr<internal::Resolution> ResolveUpload(const v1::AddKernelRequest& request,
                                                   bool trusted);

/// The first part of that: a bundle with its files and flags, but no kernel, inputs or `main`.
/// There is none while `files` is not complete.
absl::Status ResolveSources(const v1::KernelSource& named, bool trusted, ClientFiles& files,
                            internal::Resolution& resolution);

}  // namespace simdgym
