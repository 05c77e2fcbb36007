find_package(GTest CONFIG REQUIRED)

add_executable(simdgym_tests
  unit/api/actions_test.cc unit/api/cpu_names_test.cc
  unit/client/client_test.cc unit/client/vectors_test.cc
  unit/compiler/same_code_test.cc unit/corpus/gems_test.cc
  unit/runner/recordings_test.cc
  unit/runner/statistics_test.cc unit/runner/tolerance_test.cc unit/runner/typical_call_test.cc
  unit/tune/gate_test.cc unit/tune/program_verdict_test.cc unit/tune/search_test.cc
  ../runner/harness/tolerance.cc)
target_link_libraries(simdgym_tests PRIVATE
  simdgym_client simdgym_compiler simdgym_env simdgym_tune GTest::gmock_main)
set_source_files_properties(unit/client/vectors_test.cc PROPERTIES
  COMPILE_DEFINITIONS SIMDGYM_VECTORS="${CMAKE_CURRENT_SOURCE_DIR}/vectors")
set_source_files_properties(unit/runner/recordings_test.cc PROPERTIES
  COMPILE_DEFINITIONS SIMDGYM_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/data/samples.txt")
add_dependencies(simdgym_tests simdgym-server)
add_test(NAME simdgym_tests COMMAND simdgym_tests)

add_executable(simdgym_nest_tests unit/nests/same_bits_test.cc unit/nests/transform_test.cc)
target_link_libraries(simdgym_nest_tests PRIVATE simdgym_compiler GTest::gmock_main)
add_test(NAME simdgym_nest_tests COMMAND simdgym_nest_tests)

# Without gRPC, whose threads ThreadSanitizer cannot follow.
add_executable(simdgym_env_tests
  unit/env/cores_test.cc unit/env/environment_test.cc unit/env/results_test.cc
  unit/env/store_test.cc)
target_link_libraries(simdgym_env_tests PRIVATE simdgym_env GTest::gmock_main)
add_test(NAME simdgym_env_tests COMMAND simdgym_env_tests)

# Optimizing the tests' own code takes longer than running it.
foreach(target simdgym_tests simdgym_nest_tests simdgym_env_tests)
  target_compile_options(${target} PRIVATE -O0)
endforeach()

add_subdirectory(fuzz)

# The fallback for other CPUs, which would otherwise never be built here.
add_executable(simdgym_portable_tests unit/support/portable_test.cc)
target_compile_definitions(simdgym_portable_tests PRIVATE SIMDGYM_PORTABLE)
target_link_libraries(simdgym_portable_tests PRIVATE
  simdgym_options simdgym_support_headers GTest::gtest_main)
add_test(NAME simdgym_portable_tests COMMAND simdgym_portable_tests)

# Listed for the linter. A test builds it against the installed package.
add_executable(example_client EXCLUDE_FROM_ALL ../examples/client/evaluate.cc)
target_link_libraries(example_client PRIVATE simdgym_client)
