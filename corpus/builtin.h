// The kernels that are compiled into the server.
#pragma once

#include <string_view>
#include <vector>

#include "simdgym/v1/kernel.pb.h"

namespace simdgym {

inline constexpr std::string_view kBuiltinDataset = "builtin";
inline constexpr std::string_view kNestsDataset = "builtin/nests";

struct BuiltinKernel {
  /// Its name is its dataset's, and "/NAME".
  v1::Kernel kernel;
  v1::Bundle bundle;
};

/// In order of family, then name.
const std::vector<BuiltinKernel>& BuiltinKernels();
const std::vector<BuiltinKernel>& BuiltinNests();

/// By name or by id; null if there is none.
const BuiltinKernel* FindBuiltinKernel(std::string_view name_or_id);

}  // namespace simdgym
