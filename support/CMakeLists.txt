# For the harness, which links nothing else.
add_library(simdgym_support_headers INTERFACE)
simdgym_expose_folder(simdgym_support_headers INTERFACE)

simdgym_library(support
  SOURCES channel.cc files.cc hash.cc output_file.cc parallel.cc subprocess.cc text.cc
  USES absl::cleanup absl::statusor absl::strings fmt::fmt OpenSSL::Crypto Threads::Threads)
if(NOT SIMDGYM_CLIENT_ONLY)
  simdgym_library(system_files SOURCES system_files.cc USES simdgym_support)
  target_compile_definitions(simdgym_system_files PUBLIC SIMDGYM_CLANG_PATH="${CLANG_PROGRAM}")
endif()

simdgym_library(database SOURCES database.cc USES simdgym_support SQLite::SQLite3)
