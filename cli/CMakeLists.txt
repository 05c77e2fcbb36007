simdgym_program(simdgym
  SOURCES commands.cc demo.cc doctor.cc eval.cc gate.cc hot.cc kernels.cc main.cc progress.cc
          sweep.cc text.cc tune.cc
  USES simdgym_profile simdgym_sweep CLI11::CLI11)
if(NOT SIMDGYM_CLIENT_ONLY)
  add_dependencies(simdgym simdgym-server)
endif()
simdgym_precompile(simdgym <simdgym/v1/gym.grpc.pb.h>)
