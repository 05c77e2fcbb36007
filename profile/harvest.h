// Writes a program's hot nests as a dataset that needs nothing of the project.
#pragma once

#include <filesystem>

#include "profile/profile.h"

namespace simdgym::profile {

/// `out` must be new or empty. Each loop of the report says which kernel has it, or why none does.
absl::StatusOr<internal::HotReport> Harvest(Client& client, const ProfileOptions& options,
                                            const std::filesystem::path& out);

}  // namespace simdgym::profile
