simdgym_library(graph
  SOURCES data_flow.cc program_graph.cc
  USES simdgym_proto simdgym_support_headers llvm_libraries)
simdgym_library(graph_export SOURCES export.cc USES simdgym_proto simdgym_support)
