#include "corpus/bundles.h"

#include <algorithm>
#include <filesystem>

#include "support/hash.h"

namespace simdgym {
namespace {

// Valid as C and as C++. Each function may have C's name, C++'s, or that of a static one in C++.
// Where the codelet has a main of its own, that one runs.
constexpr const char* kCodeletMain = R"(#define WEAK(symbol) __asm__(symbol) __attribute__((weak))
void simdgym_init0(void) WEAK("init");
void simdgym_init1(void) WEAK("_Z4initv");
void simdgym_init2(void) WEAK("_ZL4initv");
void simdgym_loop0(void) WEAK("loop");
void simdgym_loop1(void) WEAK("_Z4loopv");
void simdgym_loop2(void) WEAK("_ZL4loopv");
__attribute__((weak)) int main(void) {
  if (simdgym_init0) simdgym_init0();
  if (simdgym_init1) simdgym_init1();
  if (simdgym_init2) simdgym_init2();
  if (simdgym_loop0) simdgym_loop0();
  if (simdgym_loop1) simdgym_loop1();
  if (simdgym_loop2) simdgym_loop2();
  return 0;
}
)";

}  // namespace

void AddCodeletMain(v1::Bundle& bundle) {
  v1::File& main = *bundle.add_files();
  main.set_path("simdgym_main" + std::filesystem::path(bundle.sources(0)).extension().string());
  main.set_content(kCodeletMain);
  bundle.add_sources(main.path());
  bundle.set_function("loop");
  bundle.add_entry_points("init");
}

v1::Bundle CodeletBundle(const std::string& file_name, const std::string& source) {
  v1::Bundle bundle;
  v1::File& file = *bundle.add_files();
  file.set_path(file_name);
  file.set_content(source);
  bundle.add_sources(file_name);
  AddCodeletMain(bundle);
  return bundle;
}

std::string KernelName(const v1::KernelSource& source) {
  const std::string stem = std::filesystem::path(source.path()).stem();
  if (source.line() > 0) {
    const std::string file = std::filesystem::path(source.line_file()).filename();
    return (file.empty() ? stem : file) + ":" + std::to_string(source.line());
  }
  return source.function().empty() ? stem : stem + ":" + source.function();
}

std::string SealBundle(v1::Bundle& bundle) {
  std::ranges::sort(*bundle.mutable_files(), {}, &v1::File::path);
  // A bundle has no maps, so its fields are always written in the same order.
  return HashOf({bundle.SerializeAsString()});
}

}  // namespace simdgym
