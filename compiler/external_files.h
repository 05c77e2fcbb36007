// The files that go into a program from outside its bundle; see ExternalFile in kernel.proto.
#pragma once

#include <string>
#include <vector>

#include "simdgym/internal/worker.pb.h"
#include "support/errors.h"

namespace simdgym {

/// Those of `paths` that exist and are not the system's, with the members of thin archives; sorted.
absl::StatusOr<internal::ExternalFiles> IdentifyFiles(const std::vector<std::string>& paths);

/// Refuses a program that was made from `inputs`, unless the bundle's id covers them as they are
/// now.
absl::Status CheckExternalFiles(const v1::Bundle& bundle, std::vector<std::string> inputs);

}  // namespace simdgym
