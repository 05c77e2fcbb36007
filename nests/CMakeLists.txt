# Clang's side reads a nest into model.h, and isl's side works from that alone.
simdgym_library(nests
  SOURCES analysis.cc c_expressions.cc c_loops.cc c_statements.cc choices.cc cost.cc guard.cc
          last_values.cc layout.cc loop_tree.cc memory.cc order.cc plans.cc polyhedra.cc polynomial.cc registers.cc
          schedule_text.cc temporaries.cc transform.cc
  USES simdgym_api isl_library)
simdgym_precompile(simdgym_nests <isl/cpp.h> <simdgym/v1/gym.pb.h>)

simdgym_library(nest_finder
  SOURCES find_nests.cc read_accesses.cc read_integers.cc read_loop.cc read_nest.cc source_text.cc
          variables.cc
  USES simdgym_nests ${CLANG_LIBRARY} llvm_libraries)
simdgym_precompile(simdgym_nest_finder <clang/AST/ASTContext.h> <clang/AST/ExprCXX.h>
  <simdgym/v1/episode.pb.h>)
