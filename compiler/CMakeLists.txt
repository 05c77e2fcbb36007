simdgym_library(compiler
  SOURCES backend.cc bundle_file_system.cc call_facts.cc clones.cc counters.cc cut_out.cc
          definition.cc rewrites/accesses.cc rewrites/checked_copy.cc rewrites/own_statics.cc
          rewrites/reference.cc rewrites/rewrite.cc rewrites/roles.cc rewrites/rules.cc
          rewrites/text.cc
          external_files.cc features.cc flag_rules.cc flags.cc frontend.cc hinted_unit.cc
          kernel_action.cc loop_code.cc loop_finder.cc loop_report.cc loop_steps.cc loop_tags.cc
          loop_watcher.cc nest_blocks.cc nest_marker.cc
          observe.cc pragma_text.cc program.cc reachability.cc replay.cc rounding.cc
          scalar_tail.cc schedules.cc situation.cc syntax_tree.cc tracer.cc unit.cc variant.cc whole_file.cc
  USES simdgym_api simdgym_features simdgym_graph simdgym_nest_finder simdgym_system_files
       ${CLANG_LIBRARY})
simdgym_precompile(simdgym_compiler
  <llvm/IR/IRBuilder.h> <llvm/IR/Module.h> <llvm/IR/PassManager.h> <simdgym/internal/worker.pb.h>)
