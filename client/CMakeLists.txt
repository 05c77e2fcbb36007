simdgym_library(client
  SOURCES client.cc connection.cc uploader.cc
  USES simdgym_grpc simdgym_support)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sweep/report.html)
file(READ sweep/report.html text)
file(CONFIGURE OUTPUT report_page.inc CONTENT "R\"page(@text@)page\"" @ONLY)

simdgym_library(sweep
  SOURCES sweep/actions_file.cc sweep/csv.cc sweep/measure.cc sweep/metrics.cc sweep/report.cc
          sweep/sweep.cc sweep/sweep_file.cc sweep/tables.cc
  USES simdgym_client simdgym_database simdgym_rules)
target_include_directories(simdgym_sweep PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

simdgym_library(tune
  SOURCES tune/comparison.cc tune/compile_command.cc tune/float_order.cc tune/gate.cc tune/menu.cc
          tune/output_check.cc tune/overlay.cc tune/patch.cc tune/process.cc tune/program_search.cc
          tune/search.cc tune/tune.cc tune/user_build.cc
  USES simdgym_client simdgym_rules)

# Loaded into the user's compiler, so it needs nothing but the C library.
add_library(simdgym-overlay SHARED tune/overlay_library.cc)
simdgym_expose_folder(simdgym-overlay PRIVATE)
target_compile_options(simdgym-overlay PRIVATE -fno-exceptions -U_FORTIFY_SOURCE)
target_link_libraries(simdgym-overlay PRIVATE simdgym_options)
target_link_options(simdgym-overlay PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
set_target_properties(simdgym-overlay PROPERTIES SIMDGYM_UNSANITIZED ON)
install(TARGETS simdgym-overlay DESTINATION ${SIMDGYM_INSTALL_LIB})
add_dependencies(simdgym_tune simdgym-overlay)

simdgym_program(simdgym
  SOURCES cli/commands.cc cli/demo.cc cli/doctor.cc cli/eval.cc cli/gate.cc cli/kernels.cc
          cli/main.cc cli/progress.cc cli/sweep.cc cli/text.cc cli/tune.cc
  USES simdgym_sweep simdgym_tune CLI11::CLI11)
add_dependencies(simdgym simdgym-server)

foreach(target simdgym simdgym_sweep simdgym_tune)
  simdgym_precompile(${target} <simdgym/v1/gym.grpc.pb.h>)
endforeach()
