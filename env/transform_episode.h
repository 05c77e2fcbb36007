// The rules of an episode of the mode TRANSFORM. docs/train.md describes them.
#pragma once

#include <functional>

#include "simdgym/internal/worker.pb.h"
#include "support/errors.h"

namespace simdgym {

/// Only a worker knows a kernel's nests.
using Situate =
    std::function<absl::StatusOr<internal::Situation>(const internal::WorkerRequest::Situate&)>;

/// Moves an episode that has only its kernel and its settings to the first loop.
absl::StatusOr<v1::Focus> StartTransforming(const Situate& situate, v1::Episode& episode);

/// Checks an episode that a client sent, and returns the loops that it decides next.
absl::StatusOr<std::vector<int>> LoopsAtCursor(const Situate& situate, const v1::Episode& episode);

/// Changes the response's episode, and sets its focus and its refusal.
absl::Status ApplyTransformAction(const v1::Action& action, const Situate& situate,
                                  v1::StepResponse& response);

}  // namespace simdgym
