// Writes a graph in the formats that other tools read. Needs no LLVM.
#pragma once

#include <string>

#include "simdgym/v1/gym.pb.h"

namespace simdgym {

std::string ExportGraph(const v1::Graph& graph, v1::ObservationRequest::Format format);

}  // namespace simdgym
