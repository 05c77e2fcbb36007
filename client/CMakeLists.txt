simdgym_library(client
  SOURCES client.cc uploader.cc
  USES simdgym_grpc simdgym_support)
simdgym_program(simdgym
  SOURCES cli/commands.cc cli/demo.cc cli/doctor.cc cli/kernels.cc cli/main.cc cli/progress.cc
          cli/text.cc
  USES simdgym_client CLI11::CLI11)
add_dependencies(simdgym simdgym-server)
