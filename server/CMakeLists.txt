# gRPC's health service has no descriptor of its own, so reflection could list it but not serve it.
set(health ${CMAKE_CURRENT_BINARY_DIR}/grpc/health/v1/health.pb.cc)
add_custom_command(
  OUTPUT ${health}
  COMMAND protobuf::protoc --cpp_out=${CMAKE_CURRENT_BINARY_DIR} grpc/health/v1/health.proto
  WORKING_DIRECTORY ${GRPC_PROTO_DIR}
  VERBATIM)
set_source_files_properties(${health} PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

simdgym_program(simdgym-server
  SOURCES access.cc address.cc admission.cc main.cc metrics.cc options.cc service.cc ${health}
  USES simdgym_env simdgym_grpc gRPC::grpc++_reflection CLI11::CLI11 prometheus-cpp::pull)
add_dependencies(simdgym-server simdgym-confine simdgym-worker)
simdgym_precompile(simdgym-server <simdgym/v1/gym.grpc.pb.h>)
