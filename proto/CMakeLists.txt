set(public_protos simdgym/v1/episode simdgym/v1/features simdgym/v1/graph simdgym/v1/gym
                  simdgym/v1/kernel simdgym/v1/syntax)
set(internal_protos simdgym/internal/doctor simdgym/internal/exports simdgym/internal/records
                    simdgym/internal/reports simdgym/internal/worker)
set(out ${CMAKE_CURRENT_BINARY_DIR})

list(TRANSFORM public_protos APPEND .proto OUTPUT_VARIABLE public_files)
list(TRANSFORM internal_protos APPEND .proto OUTPUT_VARIABLE internal_files)
set(message_sources ${public_protos} ${internal_protos})
list(TRANSFORM message_sources REPLACE "(.+)" "${out}/\\1.pb.cc")
set(service_source ${out}/simdgym/v1/gym.grpc.pb.cc)
# Unless the headers are outputs too, what includes them is rebuilt one run too late.
set(headers ${message_sources} ${service_source})
list(TRANSFORM headers REPLACE "cc$" "h")

add_custom_command(
  OUTPUT ${message_sources} ${service_source} ${headers}
  COMMAND protobuf::protoc --cpp_out=${out} ${public_files} ${internal_files}
  COMMAND protobuf::protoc --grpc_out=${out}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> simdgym/v1/gym.proto
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${public_files} ${internal_files}
  VERBATIM)

add_library(simdgym_proto STATIC ${message_sources})
target_include_directories(simdgym_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
target_link_libraries(simdgym_proto PUBLIC protobuf::libprotobuf)

add_library(simdgym_grpc STATIC ${service_source})
target_link_libraries(simdgym_grpc PUBLIC simdgym_proto gRPC::grpc++)
