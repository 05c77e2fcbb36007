#include "loaders/compile_commands.h"

#include <clang/Tooling/JSONCompilationDatabase.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/StringSaver.h>

#include "support/text.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<BuildArguments> ArgumentsOf(const std::vector<std::string>& command,
                                           const fs::path& source, const fs::path& directory,
                                           ClientFiles& files) {
  std::vector<std::string> words;
  const bool cxx_driver =
      fs::path(command.front()).filename().string().find("++") != std::string::npos;
  if (cxx_driver && !IsCxxSource(source)) words = {"-xc++", "-lstdc++"};
  for (const std::string& word : llvm::drop_begin(command)) {
    if (!word.starts_with('@')) {
      words.push_back(word);
      continue;
    }
    ASSIGN_OR_RETURN(const std::string* more, files.Require(directory / word.substr(1)));
    if (more == nullptr) continue;
    llvm::BumpPtrAllocator memory;
    llvm::StringSaver saver(memory);
    llvm::SmallVector<const char*> expanded;
    llvm::cl::TokenizeGNUCommandLine(DecodeText(*more), saver, expanded);
    llvm::append_range(words, expanded);
  }
  return ParseBuildArguments(words, directory);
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
  const std::string text = DecodeText(*bytes);
  // Clang's reader takes YAML too, and says little about what is neither.
  if (auto json = llvm::json::parse(text); !json) {
    return BadInput("{} is not JSON: {}", file.string(), llvm::toString(json.takeError()));
  }
  std::string error;
  const auto database = clang::tooling::JSONCompilationDatabase::loadFromBuffer(
      text, error, clang::tooling::JSONCommandLineSyntax::Gnu);
  if (database == nullptr)
    return BadInput("{} holds no compile commands: {}", file.string(), error);

  const std::vector<clang::tooling::CompileCommand> all = database->getAllCompileCommands();
  for (const auto& [position, command] : llvm::enumerate(all)) {
    const fs::path directory = file.parent_path() / command.Directory;
    const fs::path source = files.Absolute(directory / command.Filename);
    if (!IsSource(source) || command.CommandLine.empty()) continue;
    if (llvm::is_contained(command.CommandLine, "-cc1")) continue;  // Bear also sees clang's child.
    files.Find(source);
    absl::StatusOr<BuildArguments> arguments =
        ArgumentsOf(command.CommandLine, source, directory, files);
    // CMake's "output" starts from the top of the build, and not from the command's folder.
    fs::path object = arguments.ok() ? arguments->output : fs::path();
    if (object.empty() && !command.Output.empty())
      object = files.Absolute(directory / command.Output);
    commands.push_back({static_cast<uint32_t>(position), source, object, TargetOf(object, source),
                        std::move(arguments), files.Absolute(directory)});
  }
  if (commands.empty()) return BadInput("{} has no command for a C or C++ source", file.string());
  return commands;
}

}  // namespace simdgym
