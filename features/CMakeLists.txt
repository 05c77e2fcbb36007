simdgym_library(features
  SOURCES loop_accesses.cc loop_costs.cc loop_features.cc machine_pass.cc
  USES simdgym_proto simdgym_support_headers llvm_libraries)
