#include "loaders/compile_commands.h"

#include <llvm/ADT/STLExtras.h>

#include "api/compile_database.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

// By the file that holds a precompiled header: that header.
using Headers = std::map<fs::path, fs::path>;

Headers PrecompiledHeadersIn(const std::vector<DatabaseEntry>& entries, const ClientFiles& files) {
  Headers headers;
  for (const DatabaseEntry& entry : entries) {
    const auto flag = std::ranges::find(entry.words, "-o");
    const fs::path output = entry.words.end() - flag > 1 ? fs::path(flag[1]) : entry.output;
    if (!IsSource(entry.file) && (output.extension() == ".pch" || output.extension() == ".gch"))
      headers[files.Absolute(entry.directory / output)] = entry.directory / entry.file;
  }
  return headers;
}

// Meson names only the precompiled file, or for GCC what it is called in the include path.
void UseHeaderItself(std::string& flag, std::string& file, const DatabaseEntry& entry,
                     const Headers& headers, const ClientFiles& files) {
  for (const auto& [precompiled, header] : headers) {
    const bool is_named = flag == "-include-pch"
                              ? precompiled == files.Absolute(entry.directory / file)
                              : flag == "-include" && precompiled.filename() == file + ".gch";
    if (is_named) std::tie(flag, file) = std::pair("-include", header);
  }
}

absl::StatusOr<BuildArguments> ArgumentsOf(const DatabaseEntry& entry, const Headers& headers,
                                           ClientFiles& files) {
  std::vector<std::string> words;
  const bool cxx_driver =
      fs::path(entry.words.front()).filename().string().find("++") != std::string::npos;
  if (cxx_driver && !IsCxxSource(entry.file)) words = {"-xc++", "-lstdc++"};
  for (const std::string& word : llvm::drop_begin(entry.words)) {
    if (word.starts_with('@')) return BadInput("cannot read the response file {}", word.substr(1));
    words.push_back(word);
    if (words.size() > 1) UseHeaderItself(words.end()[-2], words.back(), entry, headers, files);
  }
  return ParseBuildArguments(words, entry.directory);
}

// The object's path, less what repeats the source's: "CMakeFiles/app.dir" for src/a.c, if that
// becomes CMakeFiles/app.dir/src/a.c.o.
std::string TargetOf(const fs::path& object, const fs::path& source) {
  fs::path folder = object.parent_path();
  for (fs::path above = source.parent_path();
       folder.has_relative_path() && folder.filename() == above.filename();
       above = above.parent_path()) {
    folder = folder.parent_path();
  }
  while (folder.filename() == "__") folder = folder.parent_path();  // CMake's spelling of "..".
  // Automake writes app-a.o.
  const std::string name = object.filename();
  const size_t dash = name.rfind("-" + source.stem().string() + ".");
  return folder / (dash == std::string::npos ? "" : name.substr(0, dash));
}

}  // namespace

absl::StatusOr<std::vector<CompileCommand>> ReadCompileCommands(const fs::path& path,
                                                                ClientFiles& files) {
  const fs::path file =
      files.Absolute(HasExtension(path, ".json") ? path : path / "compile_commands.json");
  ASSIGN_OR_RETURN(const std::string* bytes, files.Require(file));
  std::vector<CompileCommand> commands;
  if (bytes == nullptr) return commands;
  const auto read = [&](const fs::path& other) {
    const std::string* text = files.Find(other);
    return text == nullptr ? std::nullopt : std::optional(*text);
  };
  ASSIGN_OR_RETURN(const auto entries, ParseCompileDatabase(file, *bytes, read));
  const Headers headers = PrecompiledHeadersIn(entries, files);
  for (const auto& [position, entry] : llvm::enumerate(entries)) {
    const fs::path& directory = entry.directory;
    const fs::path source = files.Absolute(directory / entry.file);
    // Bear also sees clang's child, and CMake precompiles a header through a source.
    const auto has = [&](const char* word) { return llvm::is_contained(entry.words, word); };
    if (!IsSource(source) || has("-cc1") || has("c-header") || has("c++-header")) continue;
    files.Find(source);
    absl::StatusOr<BuildArguments> arguments = ArgumentsOf(entry, headers, files);
    // CMake's "output" starts from the top of the build, and not from the command's folder.
    fs::path object = arguments.ok() ? arguments->output : fs::path();
    if (object.empty() && !entry.output.empty()) object = files.Absolute(directory / entry.output);
    commands.push_back(
        {static_cast<uint32_t>(position), source, object, TargetOf(object, source),
         std::move(arguments), files.Absolute(directory),
         fs::path(entry.words.front()).filename().native().find("clang") != std::string::npos});
  }
  if (commands.empty()) return BadInput("{} has no command for a C or C++ source", file.string());
  return commands;
}

}  // namespace simdgym
