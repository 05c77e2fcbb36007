// Writes a nest as a C codelet.
#pragma once

#include <string>

#include "corpus/gems/nest.h"

namespace simdgym::gems {

void AppendSource(const Nest& nest, std::string& out);

}  // namespace simdgym::gems
