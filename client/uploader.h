// Answers a server's requests for a kernel's files.
#pragma once

#include <functional>

#include "simdgym/v1/gym.pb.h"
#include "support/errors.h"

namespace simdgym {

using AddKernelCall =
    std::function<absl::StatusOr<v1::AddKernelResponse>(const v1::AddKernelRequest&)>;

/// Calls `add` until the server needs no more files, and leaves in `request` all that was sent.
/// Unless the server is `trusted`, files outside the folders that `request` names are held back,
/// with a note.
absl::StatusOr<v1::AddKernelResponse> Upload(v1::AddKernelRequest& request, bool trusted,
                                             const AddKernelCall& add);

}  // namespace simdgym
