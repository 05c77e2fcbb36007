simdgym_library(client
  SOURCES client.cc connection.cc manifest_paths.cc uploader.cc
  USES simdgym_api simdgym_grpc)
# Only its headers, so that a program that uses the client needs no further library.
target_include_directories(simdgym_client SYSTEM PRIVATE
  $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
