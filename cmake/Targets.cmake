add_library(simdgym_options INTERFACE)
target_compile_options(simdgym_options INTERFACE -Wall -Wextra)
target_compile_definitions(simdgym_options INTERFACE SIMDGYM_VERSION="${PROJECT_VERSION}")

# A folder's headers are visible only to targets that link one of its libraries, so a dependency
# that points the wrong way fails to compile.
function(simdgym_expose_folder target scope)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(root ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} ${scope} $<BUILD_INTERFACE:${root}>)
endfunction()

# Parsing these is most of the time that a small file takes to compile, and to lint.
function(simdgym_precompile target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <filesystem> <functional> <map> <set> <thread> <absl/status/statusor.h>
    <fmt/format.h> ${ARGN})
endfunction()

# simdgym_library(NAME SOURCES ... USES ...) defines simdgym_NAME.
function(simdgym_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(simdgym_${name} STATIC ${ARG_SOURCES})
  target_link_libraries(simdgym_${name} PUBLIC $<BUILD_INTERFACE:simdgym_options> ${ARG_USES})
  simdgym_expose_folder(simdgym_${name} PUBLIC)
endfunction()

function(simdgym_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE simdgym_options ${ARG_USES})
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  simdgym_expose_folder(${name} PRIVATE)
  install(TARGETS ${name} DESTINATION ${SIMDGYM_INSTALL_BIN})
endfunction()
