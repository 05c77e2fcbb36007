#include "inputs/main_text.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include "inputs/flatten.h"
#include "inputs/symbols.h"

namespace simdgym {

std::string SymbolLabel(llvm::StringRef symbol) {
  return fmt::format("__asm__(\"{}\")", absl::CEscape(symbol.str()));
}

std::string DefineVariable(const std::string& name, const llvm::GlobalVariable& variable,
                           uint64_t least_bytes) {
  // Hidden, so that a variable called `exp` does not replace the function in shared libraries.
  return fmt::format(
      "unsigned char {}[{}] {} __attribute__((aligned(64), visibility(\"hidden\")));\n", name,
      std::max({inputs::SizeOf(variable), least_bytes, uint64_t{1}}),
      SymbolLabel(variable.getName()));
}

std::string DefineMissingFunctions(const llvm::Module& module) {
  std::string text;
  int count = 0;
  for (const llvm::Function& function : module) {
    if (!function.isDeclaration() || IsRuntimeFunction(function.getName().str())) continue;
    text += fmt::format(
        "void simdgym_missing{0}(void) {1};\nvoid simdgym_missing{0}(void) {{ __builtin_trap(); "
        "}}\n",
        count++, SymbolLabel(function.getName()));
  }
  return text;
}

void AddMainSource(const std::string& text, const std::vector<std::string>& flags,
                   v1::Bundle& bundle) {
  v1::File& file = *bundle.add_files();
  file.set_path("simdgym_main.c");
  file.set_content(text);
  bundle.add_sources(file.path());
  v1::Bundle::SourceFlags& own = *bundle.add_source_flags();
  own.set_source(file.path());
  own.mutable_flags()->Add(flags.begin(), flags.end());
}

}  // namespace simdgym
