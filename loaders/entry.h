// Gives a bundle a `main`, if it has none.
#pragma once

#include <optional>

#include "loaders/recording.h"
#include "simdgym/internal/worker.pb.h"

namespace simdgym {

/// Changes the bundle of `resolution`. A codelet that defines its data gets the usual `main`. One
/// that does not, and any other function that nothing calls, gets one with the recorded input or
/// else with one that is made up. If there is no such input the bundle says so, and this is no
/// error.
absl::Status SupplyMain(const v1::KernelSource& named, const std::optional<Recording>& recording,
                        ClientFiles& files, internal::Resolution& resolution);

}  // namespace simdgym
