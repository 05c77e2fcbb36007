# Installs the client library so that find_package(simdgym) gives the target simdgym::client.
include(CMakePackageConfigHelpers)

foreach(name api client grpc proto support)
  set_target_properties(simdgym_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS simdgym_${name} EXPORT simdgym COMPONENT client
          INCLUDES DESTINATION include include/simdgym)
endforeach()
target_compile_features(simdgym_client PUBLIC cxx_std_20)
add_library(simdgym::client ALIAS simdgym_client)

install(DIRECTORY api client support ${PROJECT_BINARY_DIR}/proto/simdgym/v1
        DESTINATION include/simdgym COMPONENT client FILES_MATCHING PATTERN *.h)
install(EXPORT simdgym NAMESPACE simdgym:: FILE simdgymTargets.cmake
        DESTINATION lib/cmake/simdgym COMPONENT client)
write_basic_package_version_file(simdgymConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/simdgymConfig.cmake ${PROJECT_BINARY_DIR}/simdgymConfigVersion.cmake
        DESTINATION lib/cmake/simdgym COMPONENT client)
