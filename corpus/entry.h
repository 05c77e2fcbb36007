// Gives a bundle a `main`, if it has none.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "corpus/recording.h"

namespace simdgym {

/// A codelet that defines its data gets the usual `main`. One that does not, and any other function
/// that nothing calls, gets one with the recorded input or else with one made up from `seed`. If
/// there is no such input the bundle says so, and this is no error.
absl::Status SupplyMain(const std::optional<Recording>& recording, ClientFiles& files,
                        uint64_t seed, v1::Bundle& bundle, std::vector<std::string>& notes);

}  // namespace simdgym
