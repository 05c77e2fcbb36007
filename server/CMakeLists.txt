simdgym_program(simdgym-server
  SOURCES address.cc main.cc service.cc
  USES simdgym_env simdgym_grpc gRPC::grpc++_reflection CLI11::CLI11)
add_dependencies(simdgym-server simdgym-worker)
