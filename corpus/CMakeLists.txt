# Each builtin/FAMILY/NAME.c and nests/FAMILY/NAME.c becomes an entry of the table in builtin.cc.
file(GLOB codelets CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/builtin/*/*.c
  ${CMAKE_CURRENT_SOURCE_DIR}/nests/*/*.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${codelets})
set(entries "")
foreach(codelet ${codelets})
  cmake_path(GET codelet STEM name)
  cmake_path(GET codelet PARENT_PATH folder)
  cmake_path(GET folder FILENAME family)
  cmake_path(GET folder PARENT_PATH group)
  cmake_path(GET group FILENAME group)
  file(READ ${codelet} text)
  string(APPEND entries 
    "{\"${group}\", \"${family}\", \"${name}\", R\"codelet(${text})codelet\"},\n")
endforeach()
file(CONFIGURE OUTPUT builtin_codelets.inc CONTENT "@entries@" @ONLY)

file(GLOB gems CONFIGURE_DEPENDS gems/*.cc)
simdgym_library(corpus SOURCES builtin.cc bundles.cc ${gems} USES simdgym_proto simdgym_support)
target_include_directories(simdgym_corpus PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
