simdgym_library(tune
  SOURCES agent.cc combine.cc comparison.cc compile_command.cc float_order.cc gate.cc
          given_change.cc nest_timer.cc output_check.cc overlay.cc patch.cc process.cc program_search.cc
          program_verdict.cc schedule_choice.cc
          schedule_search.cc search.cc search_space.cc tune.cc user_build.cc
  USES simdgym_client)
simdgym_precompile(simdgym_tune <simdgym/v1/gym.grpc.pb.h>)

# Loaded into the user's compiler, so it needs nothing but the C library.
add_library(simdgym-overlay SHARED overlay_library.cc)
simdgym_expose_folder(simdgym-overlay PRIVATE)
target_compile_options(simdgym-overlay PRIVATE -fno-exceptions -U_FORTIFY_SOURCE)
target_link_libraries(simdgym-overlay PRIVATE simdgym_options)
target_link_options(simdgym-overlay PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
set_target_properties(simdgym-overlay PROPERTIES SIMDGYM_UNSANITIZED ON)
install(TARGETS simdgym-overlay DESTINATION ${SIMDGYM_INSTALL_LIB})
add_dependencies(simdgym_tune simdgym-overlay)
