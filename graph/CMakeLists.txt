simdgym_library(graph SOURCES program_graph.cc USES simdgym_proto llvm_libraries)
simdgym_library(graph_export SOURCES export.cc USES simdgym_proto simdgym_support)
