// Builds the program from which a kernel's input is captured.
#pragma once

#include <filesystem>

#include "simdgym/internal/worker.pb.h"
#include "support/errors.h"

namespace simdgym {

/// Compiles all the bundle's sources, with the function intercepted, and links them with the
/// `harness` library into `output`. Intermediate files go beside it. Returns the files from
/// outside the bundle that the linker and the assembler read. A survey needs a unit with counters.
absl::StatusOr<std::vector<std::string>> LinkProgram(const internal::Unit& unit,
                                                     const std::filesystem::path& harness,
                                                     const std::filesystem::path& output,
                                                     bool for_survey);

}  // namespace simdgym
