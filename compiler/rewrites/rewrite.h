// Compiles a new definition of the kernel's function, which nobody vouches for.
#pragma once

#include <filesystem>
#include <string>

#include "compiler/rewrites/own_statics.h"
#include "compiler/variant.h"

namespace simdgym {

struct CompiledRewrite {
  CompiledVariant variant;
  /// See checked_copy.h.
  std::string checked_object;
  /// The function's name in both objects.
  std::string symbol;
  OwnStatics statics;
};

/// kInvalidArgument has clang's diagnostics, and kPermissionDenied says which rule it breaks.
/// `directory` may be written to.
absl::StatusOr<CompiledRewrite> CompileRewrite(const internal::Unit& unit, std::string_view rewrite,
                                               const std::filesystem::path& directory);

/// Gives its source, assembly and remarks.
absl::StatusOr<v1::Observation> ObserveRewrite(const internal::Unit& unit, std::string_view rewrite,
                                               const v1::ObservationRequest& parts,
                                               const std::filesystem::path& directory);

}  // namespace simdgym
