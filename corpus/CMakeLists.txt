# Each builtin/FAMILY/NAME.c becomes an entry of the table in builtin.cc.
file(GLOB codelets CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/builtin/*/*.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${codelets})
set(entries "")
foreach(codelet ${codelets})
  cmake_path(GET codelet STEM name)
  cmake_path(GET codelet PARENT_PATH folder)
  cmake_path(GET folder FILENAME family)
  file(READ ${codelet} text)
  string(APPEND entries "{\"${family}\", \"${name}\", R\"codelet(${text})codelet\"},\n")
endforeach()
file(CONFIGURE OUTPUT builtin_codelets.inc CONTENT "@entries@" @ONLY)

# Programs with made-up inputs hold this header's text.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS inputs/fill.h)
file(READ inputs/fill.h text)
file(CONFIGURE OUTPUT fill_text.inc CONTENT "R\"fill(@text@)fill\"" @ONLY)

# What the server itself runs, without LLVM.
file(GLOB gems CONFIGURE_DEPENDS gems/*.cc)
simdgym_library(corpus SOURCES builtin.cc bundles.cc ${gems} USES simdgym_proto simdgym_support)
target_include_directories(simdgym_corpus PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

simdgym_library(loaders
  SOURCES build.cc client_files.cc command_choice.cc compile_commands.cc dataset.cc entry.cc
          folder.cc link_commands.cc main_text.cc manifest.cc outline.cc project.cc
          recording.cc recording_files.cc symbols.cc upload.cc
          inputs/checked_code.cc inputs/checked_run.cc inputs/checks.cc inputs/flatten.cc
          inputs/flow.cc inputs/lazy_memory.cc inputs/rules.cc inputs/search.cc inputs/slots.cc
          inputs/synthesize.cc
  USES simdgym_corpus simdgym_compiler tomlplusplus::tomlplusplus)
target_include_directories(simdgym_loaders PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
simdgym_precompile(simdgym_loaders
  <llvm/Analysis/LoopInfo.h> <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>
  <simdgym/internal/worker.pb.h>)
