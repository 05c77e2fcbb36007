cmake_minimum_required(VERSION 3.25)
project(simdgym VERSION 0.2.0 LANGUAGES C CXX)

option(SIMDGYM_CLIENT_ONLY "Build only the client library and the command, which need no LLVM" OFF)
option(SIMDGYM_BUILD_TESTS "Build the C++ tests" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# The programs find each other side by side, and the harness in ../lib.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME programs)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
if(SKBUILD)
  set(SIMDGYM_INSTALL_BIN ${SKBUILD_SCRIPTS_DIR})
  set(SIMDGYM_INSTALL_LIB ${SKBUILD_DATA_DIR}/lib)
else()
  set(SIMDGYM_INSTALL_BIN bin)
  set(SIMDGYM_INSTALL_LIB lib)
endif()

include(cmake/Dependencies.cmake)
if(NOT SIMDGYM_CLIENT_ONLY)
  include(cmake/ServerDependencies.cmake)
endif()
include(cmake/Sanitizers.cmake)
include(cmake/Targets.cmake)

set(folders support proto api client tune profile sweep cli)
if(NOT SIMDGYM_CLIENT_ONLY)
  list(APPEND folders graph features nests compiler runner corpus inputs loaders worker env
                      server)
endif()
foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()

# A wheel holds only the programs, and a sanitizer's runtime would have to go with the libraries.
if(NOT SKBUILD AND NOT SIMDGYM_SANITIZE)
  include(cmake/ClientPackage.cmake)
endif()

if(SIMDGYM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
