set(SIMDGYM_SANITIZE "" CACHE STRING "What to pass to -fsanitize; see CMakePresets.json")

if(SIMDGYM_SANITIZE)
  set(sanitized $<NOT:$<BOOL:$<TARGET_PROPERTY:SIMDGYM_UNSANITIZED>>>)
  add_compile_options($<${sanitized}:-fsanitize=${SIMDGYM_SANITIZE}> -fno-sanitize-recover=all)
  add_link_options($<${sanitized}:-fsanitize=${SIMDGYM_SANITIZE}>)
  add_compile_definitions(SIMDGYM_SANITIZED)

  # Built in, because a worker gets none of the server's environment.
  file(CONFIGURE OUTPUT sanitizer_options.c CONTENT [[
// The libraries are not instrumented, so what their inline code poisons is never unpoisoned.
const char* __asan_default_options(void) {
  return "allow_user_poisoning=0:detect_container_overflow=0:detect_leaks=0:quarantine_size_mb=32";
}
// gRPC's resolver, which nothing here calls, loses a few bytes.
const char* __lsan_default_suppressions(void) { return "leak:libcares.so"; }
// Abseil counts a status's references down in its own library, out of sight.
const char* __tsan_default_suppressions(void) { return "race:UnrefNonInlined\nrace:^Unref$"; }
const char* __ubsan_default_options(void) { return "print_stacktrace=1"; }
]])
  add_library(simdgym_sanitizer_options OBJECT ${PROJECT_BINARY_DIR}/sanitizer_options.c)
  set_target_properties(simdgym_sanitizer_options PROPERTIES SIMDGYM_UNSANITIZED ON)
  link_libraries($<TARGET_OBJECTS:simdgym_sanitizer_options>)
endif()
