simdgym_library(client
  SOURCES client.cc connection.cc uploader.cc
  USES simdgym_api simdgym_grpc)
