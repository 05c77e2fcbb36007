#include "inputs/symbols.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace simdgym {
namespace {

bool IsInSharedRuntime(const std::string& symbol) {
  static const std::array libraries = {dlopen("libc.so.6", RTLD_LAZY),
                                       dlopen("libm.so.6", RTLD_LAZY),
                                       dlopen("libstdc++.so.6", RTLD_LAZY)};
  return std::ranges::any_of(libraries, [&](void* library) {
    return library != nullptr && dlsym(library, symbol.c_str()) != nullptr;
  });
}

}  // namespace

bool IsRuntimeFunction(const std::string& symbol) {
  return symbol.starts_with("__") || symbol.starts_with("llvm.") || symbol == "atexit" ||
         IsInSharedRuntime(symbol);
}

bool IsRuntimeVariable(const std::string& symbol) {
  constexpr std::array<std::string_view, 6> kNames = {"stdin",   "stdout", "stderr",
                                                      "environ", "optarg", "optind"};
  return std::ranges::count(kNames, symbol) > 0 || symbol == "__dso_handle" ||
         (symbol.starts_with('_') && IsInSharedRuntime(symbol));
}

}  // namespace simdgym
