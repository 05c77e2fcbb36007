simdgym_library(compiler
  SOURCES backend.cc bundle_file_system.cc features.cc flag_rules.cc flags.cc frontend.cc
          loop_finder.cc loop_tags.cc loop_watcher.cc observe.cc pragma_text.cc program.cc
          reachability.cc replay.cc syntax_tree.cc tracer.cc unit.cc variant.cc
  USES simdgym_graph simdgym_rules ${CLANG_LIBRARY})
target_compile_definitions(simdgym_compiler PUBLIC SIMDGYM_CLANG_PATH="${CLANG_PROGRAM}")
simdgym_precompile(simdgym_compiler
  <llvm/IR/IRBuilder.h> <llvm/IR/Module.h> <llvm/IR/PassManager.h> <simdgym/internal/worker.pb.h>)
