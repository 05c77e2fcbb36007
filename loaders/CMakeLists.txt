simdgym_library(loaders
  SOURCES build.cc client_files.cc command_choice.cc compile_commands.cc dataset.cc entry.cc
          folder.cc link_commands.cc manifest.cc marked_nest.cc outline.cc outliner.cc project.cc
          recording.cc recording_files.cc source_loops.cc upload.cc
  USES simdgym_corpus simdgym_inputs tomlplusplus::tomlplusplus)
simdgym_precompile(simdgym_loaders <llvm/IR/Module.h> <simdgym/internal/worker.pb.h>)
