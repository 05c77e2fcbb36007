# Programs with made-up inputs hold this header's text.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS fill.h)
file(READ fill.h text)
file(CONFIGURE OUTPUT fill_text.inc CONTENT "R\"fill(@text@)fill\"" @ONLY)

simdgym_library(inputs
  SOURCES checked_code.cc checked_run.cc checks.cc flatten.cc flow.cc lazy_memory.cc main_text.cc
          rules.cc search.cc slots.cc symbols.cc synthesize.cc
  USES simdgym_compiler)
target_include_directories(simdgym_inputs PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
simdgym_precompile(simdgym_inputs
  <llvm/Analysis/LoopInfo.h> <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>
  <simdgym/internal/worker.pb.h>)
