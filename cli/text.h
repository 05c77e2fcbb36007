// Answers as text for people.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/hints.h"
#include "simdgym/v1/gym.pb.h"
#include "support/errors.h"

namespace simdgym::cli {

/// Writes to standard output, and fails if that is full or closed.
absl::Status Print(std::string_view text);

/// To standard error.
void PrintNote(std::string_view note);
void PrintStage(std::string_view stage);

/// The line of a long message that says the most.
std::string Gist(const std::string& message);

/// Aligns the cells in columns.
std::string Table(const std::vector<std::vector<std::string>>& rows);

using simdgym::ToText;
std::string ToText(const v1::ActionSpace& space);
std::string ToText(const v1::ListKernelsResponse& list);
std::string ToText(const v1::ListLoopsResponse& listing);
std::string ToText(const v1::ListNestsResponse& listing);
std::string ToText(const v1::Result& result);

/// The reason, and whether floats were reordered.
std::string RemarksOn(const v1::LoopResult& loop);

}  // namespace simdgym::cli
