find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_library(SECCOMP_LIBRARY seccomp REQUIRED)
find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATH_SUFFIXES share/grpc-proto REQUIRED)

# Only the two shared libraries are needed. Clang's own CMake package insists on all its tools.
find_package(LLVM CONFIG REQUIRED HINTS /usr/lib/llvm-22)
if(LLVM_VERSION_MAJOR LESS 19 OR NOT TARGET LLVM)
  message(FATAL_ERROR "simdgym needs LLVM 19 or later, built with LLVM_BUILD_LLVM_DYLIB=ON, but "
                      "LLVM_DIR (${LLVM_DIR}) has ${LLVM_VERSION}")
elseif(NOT LLVM_VERSION_MAJOR MATCHES "^(19|22)$")
  message(WARNING "LLVM ${LLVM_VERSION} is untried; support/llvm_versions.h has what differs")
endif()
find_library(CLANG_LIBRARY clang-cpp PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_program(CLANG_PROGRAM clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
add_library(llvm_libraries INTERFACE)
target_include_directories(llvm_libraries SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(llvm_libraries INTERFACE LLVM)

# LLVM may export Polly's own copy of isl. Ours is linked in whole and hidden, so that neither calls
# the other.
find_path(ISL_INCLUDE_DIR isl/cpp.h REQUIRED)
find_library(ISL_ARCHIVE libisl.a REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)
add_library(isl_library INTERFACE)
target_include_directories(isl_library SYSTEM INTERFACE ${ISL_INCLUDE_DIR})
target_link_libraries(isl_library INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${ISL_ARCHIVE}>" ${GMP_LIBRARY})
target_link_options(isl_library INTERFACE LINKER:--exclude-libs,libisl.a)
