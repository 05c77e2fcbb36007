#include "loaders/link_commands.h"

#include <llvm/ADT/StringExtras.h>

namespace simdgym {
namespace {

namespace fs = std::filesystem;

// The names of files, without their folders.
struct LinkCommand {
  std::string output;
  std::set<std::string> inputs;
};

std::set<std::string> FileNamesIn(llvm::StringRef text) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(text, words, " \r\n\"");
  std::set<std::string> names;
  for (const llvm::StringRef word : words) names.insert(fs::path(word.str()).filename());
  return names;
}

// "build OUTPUT: RULE INPUTS | LIBRARIES || WHAT COMES FIRST".
LinkCommand FromNinja(llvm::StringRef text, const std::string& object) {
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    const auto [outputs, inputs] = line.split(": ");
    if (!outputs.starts_with("build ") || !inputs.contains(" " + object)) continue;
    return {fs::path(outputs.split(' ').second.split(' ').first.str()).filename(),
            FileNamesIn(inputs.split("||").first)};
  }
  return {};
}

// "ar qc OUTPUT INPUTS", or "cc INPUTS -o OUTPUT LIBRARIES".
LinkCommand FromMakefile(llvm::StringRef text) {
  const llvm::StringRef rest = text.split(text.contains(" qc ") ? " qc " : " -o ").second;
  return {fs::path(rest.split(' ').first.str()).filename(), FileNamesIn(text)};
}

LinkCommand LinkOf(const CompileCommand& command, ClientFiles& files) {
  if (!NamesItsTarget(command)) return {};
  if (const std::string* text = files.Find(fs::path(command.target) / "link.txt"))
    return FromMakefile(*text);
  const std::string* text = files.Find(command.directory / "build.ninja");
  return text == nullptr ? LinkCommand()
                         : FromNinja(*text, command.object.lexically_relative(command.directory));
}

}  // namespace

void PreferLinked(Commands& commands, const CompileCommand& main, ClientFiles& files) {
  const auto is_own = [&](const CompileCommand* command) { return HaveOneTarget(*command, main); };
  if (commands.size() < 2 || llvm::any_of(commands, is_own)) return;
  const std::set<std::string> linked = LinkOf(main, files).inputs;
  Prefer(commands, [&](const CompileCommand& command) {
    const std::string library = LinkOf(command, files).output;
    // Meson links against a list of a shared library's symbols.
    return !library.empty() && (linked.contains(library) || linked.contains(library + ".symbols"));
  });
}

}  // namespace simdgym
