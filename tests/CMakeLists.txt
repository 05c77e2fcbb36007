find_package(GTest CONFIG REQUIRED)

add_executable(simdgym_tests
  cpp/client_test.cc cpp/gate_test.cc cpp/gems_test.cc cpp/same_code_test.cc
  cpp/statistics_test.cc cpp/typical_call_test.cc)
target_link_libraries(simdgym_tests PRIVATE
  simdgym_client simdgym_compiler simdgym_env simdgym_tune GTest::gmock_main)
add_dependencies(simdgym_tests simdgym-server)
add_test(NAME simdgym_tests COMMAND simdgym_tests)

# Without gRPC, whose threads ThreadSanitizer cannot follow.
add_executable(simdgym_env_tests cpp/cores_test.cc cpp/environment_test.cc cpp/store_test.cc)
target_link_libraries(simdgym_env_tests PRIVATE simdgym_env GTest::gmock_main)
add_test(NAME simdgym_env_tests COMMAND simdgym_env_tests)

add_subdirectory(fuzz)

# The fallback for other CPUs, which would otherwise never be built here.
add_executable(simdgym_portable_tests cpp/portable_test.cc)
target_compile_definitions(simdgym_portable_tests PRIVATE SIMDGYM_PORTABLE)
target_link_libraries(simdgym_portable_tests PRIVATE
  simdgym_options simdgym_support_headers GTest::gtest_main)
add_test(NAME simdgym_portable_tests COMMAND simdgym_portable_tests)
