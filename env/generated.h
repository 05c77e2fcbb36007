// Serves the GeMS generator's datasets, for this machine's cache unless a name says otherwise.
#pragma once

#include <functional>
#include <string>

#include "corpus/gems/gems.h"
#include "simdgym/v1/gym.pb.h"
#include "support/errors.h"
#include "support/waiting.h"

namespace simdgym {

absl::StatusOr<GeneratedKernel> FirstGenerated(const std::string& dataset);

absl::StatusOr<v1::ListKernelsResponse> ListGenerated(const std::string& dataset,
                                                      const Cancelled& cancelled);

/// Delivers the codelets a few at a time, until `deliver` returns false.
absl::Status Generate(const v1::GenerateRequest& request,
                      const std::function<bool(const v1::GenerateResponse&)>& deliver);

}  // namespace simdgym
