simdgym_library(profile
  SOURCES debug_info.cc harvest.cc hot_kernels.cc profile.cc rebuilt_source.cc run_as_kernel.cc
          stack_reader.cc stripped_code.cc traced_run.cc tune_program.cc
  USES simdgym_tune PkgConfig::LIBDW)
target_include_directories(simdgym_profile SYSTEM PRIVATE
  $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
simdgym_precompile(simdgym_profile <simdgym/v1/gym.grpc.pb.h>)
