# Linked into every kernel's program. It carries its own C++ runtime and exports almost nothing,
# so that neither side's operator new or symbols reach the other.
add_library(simdgym-harness SHARED
  harness/data_pages.cc
  harness/disputes.cc harness/guard.cc harness/kernel.cc harness/main.cc harness/memory.cc
  harness/shadow.cc harness/survey.cc harness/system.cc harness/timer.cc harness/tolerance.cc
  harness/verifier.cc
  harness/rewrites/allowed_ranges.cc
  harness/rewrites/bounds.cc
  harness/rewrites/fields.cc
  harness/rewrites/footprint.cc
  harness/rewrites/input_drawer.cc
  harness/rewrites/input_pool.cc
  harness/rewrites/input_search.cc
  harness/rewrites/placement.cc
  harness/rewrites/reference.cc
  harness/rewrites/rewrite_checker.cc
  harness/rewrites/rewrite_requests.cc
  harness/rewrites/rewrite_supervisor.cc
  harness/rewrites/scratch.cc
  harness/rewrites/timed_inputs.cc
  harness/rewrites/value_styles.cc
  statistics.cc typical_call.cc)
simdgym_expose_folder(simdgym-harness PRIVATE)
# It skips megabytes of stack to call a rewrite, and must not touch them on the way.
target_compile_options(simdgym-harness PRIVATE
  -fno-exceptions -fno-math-errno -U_FORTIFY_SOURCE -fno-stack-clash-protection)
target_link_libraries(simdgym-harness PRIVATE
  simdgym_options simdgym_support_headers ${SECCOMP_LIBRARY})
target_link_options(simdgym-harness PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--gc-sections,-z,now,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/harness/exports.map)
target_precompile_headers(simdgym-harness PRIVATE
  <algorithm> <cmath> <deque> <functional> <map> <optional> <span> <string> <vector>)
install(TARGETS simdgym-harness DESTINATION ${SIMDGYM_INSTALL_LIB})

# It starts before every program, so it loads as little as it can.
simdgym_program(simdgym-confine
  SOURCES confine/files.cc confine/main.cc confine/system_calls.cc
  USES simdgym_support_headers ${SECCOMP_LIBRARY})
target_link_options(simdgym-confine PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)

# Kernels are built without sanitizers, and the launcher cannot carry one across its own rules.
if(SIMDGYM_SANITIZE)
  set_target_properties(simdgym-harness simdgym-confine PROPERTIES SIMDGYM_UNSANITIZED ON)
endif()

simdgym_library(runner
  SOURCES host.cc problem_text.cc program_process.cc rewrite_host.cc sandbox.cc statistics.cc
          survey.cc typical_call.cc
  USES simdgym_api ${SECCOMP_LIBRARY})
simdgym_precompile(simdgym_runner <simdgym/internal/worker.pb.h>)
set_source_files_properties(sandbox.cc PROPERTIES COMPILE_DEFINITIONS
  "SIMDGYM_LLVM_LIBRARIES=\"${LLVM_LIBRARY_DIR}\";SIMDGYM_LLVM_PROGRAMS=\"${LLVM_TOOLS_BINARY_DIR}\"")
simdgym_library(image_linker
  SOURCES image_linker.cc
  USES simdgym_proto simdgym_support llvm_libraries)
