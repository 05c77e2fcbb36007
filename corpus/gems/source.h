// Writes a nest as a C codelet.
#pragma once

#include <string>

#include "corpus/gems/nest.h"

namespace simdgym::gems {

/// Data without a period, so that no stride or branch predictor sees a pattern.
inline constexpr std::string_view kNoise = R"(
static int noise(unsigned n) {
  n *= 2654435761u;
  return (n ^ n >> 15) * 2246822519u >> 26;
}
)";

/// Element `n` of an array, by kNoise: an integer from 1 to 64, or a float from 0.5 to 1.5.
std::string NoiseValue(const Type& type, size_t array);

void AppendSource(const Nest& nest, std::string& out);

}  // namespace simdgym::gems
