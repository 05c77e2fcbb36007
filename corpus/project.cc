#include "corpus/project.h"

#include <clang/Tooling/JSONCompilationDatabase.h>
#include <fmt/format.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/StringSaver.h>

#include <algorithm>

#include "compiler/bundle_file_system.h"
#include "compiler/frontend.h"
#include "corpus/outline.h"
#include "corpus/symbols.h"
#include "support/text.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

// A macro or an included file can define a symbol that the source never names. But a symbol may
// also come from a library, and then reading a whole project for it would be in vain.
constexpr int kMaxBlindParses = 32;

// The last identifier before the parameters: "resize" in "image::resize<int>(float)".
std::string PlainName(const std::string& symbol) {
  const std::string readable = llvm::demangle(symbol);
  const llvm::StringRef name =
      llvm::StringRef(readable).take_until([](char c) { return c == '(' || c == '<' || c == '['; });
  return name.substr(name.find_last_of(": ") + 1).str();
}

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
    const absl::StatusOr<const std::string*> more = files.Require(directory / word.substr(1));
    if (!more.ok()) return more.status();
    if (*more == nullptr) continue;
    llvm::BumpPtrAllocator memory;
    llvm::StringSaver saver(memory);
    llvm::SmallVector<const char*> expanded;
    llvm::cl::TokenizeGNUCommandLine(DecodeText(**more), saver, expanded);
    llvm::append_range(words, expanded);
  }
  return ParseBuildArguments(words, directory);
}

class Project {
 public:
  Project(std::vector<CompileCommand> commands, ClientFiles& files, Build& build)
      : commands_(std::move(commands)), files_(files), build_(build) {}

  absl::Status Assemble(const v1::KernelSource& named) {
    if (auto status = AdoptFirstSource(); !status.ok()) return status;
    const std::vector<Flag> user_flags = build_.arguments.compile;
    for (const CompileCommand& command : commands_) {
      if (!command.arguments.ok()) continue;
      std::vector<Flag>& flags = build_.own_flags[command.source] = command.arguments->compile;
      flags.insert(flags.end(), user_flags.begin(), user_flags.end());
      std::set<fs::path> seen;
      AskForHeaders(command.source, flags, seen);
      for (const Outline::Function& function : OutlineAt(command.source).functions) {
        if (!function.is_static) own_functions_.insert(function.name);
      }
    }
    if (!files_.complete()) return absl::OkStatus();
    if (!named.synthetic() && !named.compile_only()) {
      if (auto status = AddMain(named.function()); !status.ok()) return status;
    }
    // A source that the project lacks is compiled like the function's.
    if (build_.own_flags.contains(sources().front())) {
      build_.arguments.compile = build_.own_flags[sources().front()];
    }
    if (commands_.size() > 1 && !named.compile_only()) AddDefinitions();
    return KeepChosen();
  }

 private:
  struct Symbols {
    std::set<std::string> defined;
    std::set<std::string> used;
  };

  std::vector<fs::path>& sources() { return build_.arguments.sources; }
  bool IsChosen(const fs::path& source) { return llvm::is_contained(sources(), source); }

  const Outline& OutlineAt(const fs::path& path) {
    const auto [outline, is_new] = outlines_.try_emplace(path);
    const std::string* text = is_new ? files_.Find(path) : nullptr;
    if (text != nullptr) outline->second = OutlineOf(*text);
    return outline->second;
  }

  bool HasMain(const fs::path& source) { return OutlineAt(source).Find("main") != nullptr; }

  // The project may know the file by a path through a symbolic link.
  absl::Status AdoptFirstSource() {
    fs::path& first = sources().front();
    if (std::ranges::count(commands_, first, &CompileCommand::source) > 0) return absl::OkStatus();
    for (const CompileCommand& command : commands_) {
      const std::string* text = files_.Find(command.source);
      if (command.source.filename() == first.filename() && text != nullptr &&
          *text == *files_.Find(first)) {
        first = command.source;
        return absl::OkStatus();
      }
    }
    return BadInput("the compile commands have none for {}", first.string());
  }

  // Parsing would find them too, but one level for each round.
  void AskForHeaders(const fs::path& file, const std::vector<Flag>& flags,
                     std::set<fs::path>& seen) {
    if (!seen.insert(file).second) return;
    for (const std::string& name : OutlineAt(file).includes) {
      if (fs::path(name).is_absolute()) continue;
      std::vector<fs::path> folders = {file.parent_path()};
      for (const Flag& flag : flags) {
        if (!flag.path.empty() && !flag.path_is_file) folders.push_back(flag.path);
      }
      for (const fs::path& folder : folders) {
        const fs::path header = files_.Absolute(folder / name);
        if (files_.Find(header) != nullptr) AskForHeaders(header, flags, seen);
      }
    }
  }

  absl::Status AddMain(const std::string& function) {
    if (llvm::any_of(sources(), [&](const fs::path& source) { return HasMain(source); })) {
      return absl::OkStatus();
    }
    std::vector<std::string> mains;
    std::vector<std::string> callers;
    for (const CompileCommand& command : commands_) {
      if (!HasMain(command.source)) continue;
      mains.push_back(command.source);
      if (OutlineAt(command.source).identifiers.contains(PlainName(function))) {
        callers.push_back(command.source);
      }
    }
    if (callers.size() == 1) mains = callers;
    if (mains.size() > 1) {
      return BadInput(
          "the project has several programs; make the input up with --synthetic, or add one of "
          "these as a source: {}",
          fmt::join(mains, ", "));
    }
    for (const std::string& main : mains) {
      sources().emplace_back(main);
      build_.arguments.notes.push_back(fmt::format("the program's main is in {}", main));
    }
    return absl::OkStatus();
  }

  // As a linker takes members from an archive.
  void AddDefinitions() {
    const v1::Bundle bundle = build_.BundleUnder("/", files_.all());
    Frontend frontend(bundle, {});
    for (const fs::path& source : sources()) Parse(frontend, source);
    for (int blind_parses = 0;;) {
      const std::set<std::string> undefined = ChooseAmongParsed();
      if (undefined.empty()) break;
      std::set<std::string> names;
      for (const std::string& symbol : undefined) names.insert(PlainName(symbol));
      std::vector<fs::path> rest;
      for (const auto& [source, flags] : build_.own_flags) {
        if (!symbols_.contains(source) && !HasMain(source)) rest.push_back(source);
      }
      const auto likely = llvm::find_if(rest, [&](const fs::path& source) {
        const auto& identifiers = OutlineAt(source).identifiers;
        return llvm::any_of(names, [&](const std::string& n) { return identifiers.contains(n); });
      });
      if (rest.empty() || (likely == rest.end() && ++blind_parses > kMaxBlindParses)) break;
      Parse(frontend, likely == rest.end() ? rest.front() : *likely);
    }
    for (const std::string& missing : frontend.files().missing()) files_.Find("/" + missing);
  }

  // A source that does not compile defines nothing. If it is the function's, that shows later.
  void Parse(Frontend& frontend, const fs::path& source) {
    Symbols& symbols = symbols_[source];
    llvm::LLVMContext context;
    const absl::StatusOr<ParsedSource> parsed = frontend.Parse(source.relative_path(), context);
    if (!parsed.ok()) {
      const std::string message = MessageOf(parsed.status());
      if (files_.Find(source) == nullptr) return;
      build_.arguments.notes.push_back(fmt::format("left out {}, which does not compile: {}",
                                                   source.string(),
                                                   message.substr(0, message.find('\n'))));
      return;
    }
    for (const llvm::GlobalValue& value : parsed->module->global_values()) {
      const std::string name = value.getName().str();
      if (!value.isDeclarationForLinker()) {
        if (!value.hasLocalLinkage()) symbols.defined.insert(name);
      } else if (llvm::isa<llvm::Function>(value)
                     ? own_functions_.contains(name) || !IsRuntimeFunction(name)
                     : !IsRuntimeVariable(name)) {
        symbols.used.insert(name);
      }
    }
  }

  // Returns what is still undefined.
  std::set<std::string> ChooseAmongParsed() {
    while (true) {
      std::set<std::string> undefined;
      for (const fs::path& source : sources()) {
        undefined.insert(symbols_[source].used.begin(), symbols_[source].used.end());
      }
      for (const fs::path& source : sources()) {
        for (const std::string& symbol : symbols_[source].defined) undefined.erase(symbol);
      }
      const auto helps = llvm::find_if(symbols_, [&](const auto& entry) {
        return llvm::any_of(entry.second.defined,
                            [&](const std::string& symbol) { return undefined.contains(symbol); });
      });
      if (helps == symbols_.end()) return undefined;
      sources().push_back(helps->first);
    }
  }

  absl::Status KeepChosen() {
    std::erase_if(build_.own_flags, [&](const auto& entry) {
      return !IsChosen(entry.first) || entry.first == sources().front();
    });
    BuildArguments& all = build_.arguments;
    for (const CompileCommand& command : commands_) {
      if (!IsChosen(command.source)) continue;
      if (!command.arguments.ok()) {
        return BadInput("in the command for {}: {}", command.source.string(),
                        MessageOf(command.arguments.status()));
      }
      llvm::append_range(all.link, command.arguments->link);
      for (const std::string& note : command.arguments->notes) {
        if (!llvm::is_contained(all.notes, note)) all.notes.push_back(note);
      }
    }
    return absl::OkStatus();
  }

  const std::vector<CompileCommand> commands_;
  ClientFiles& files_;
  Build& build_;
  std::map<fs::path, Outline> outlines_;
  // A project's `random` or `error` wins over the C library's.
  std::set<std::string> own_functions_;
  std::map<fs::path, Symbols> symbols_;
};

}  // namespace

absl::StatusOr<std::vector<CompileCommand>> ReadCompileCommands(const fs::path& path,
                                                                ClientFiles& files) {
  const fs::path file =
      files.Absolute(HasExtension(path, ".json") ? path : path / "compile_commands.json");
  const absl::StatusOr<const std::string*> bytes = files.Require(file);
  if (!bytes.ok()) return bytes.status();
  std::vector<CompileCommand> commands;
  if (*bytes == nullptr) return commands;
  const std::string text = DecodeText(**bytes);
  // Clang's reader takes YAML too, and says little about what is neither.
  if (auto json = llvm::json::parse(text); !json) {
    return BadInput("{} is not JSON: {}", file.string(), llvm::toString(json.takeError()));
  }
  std::string error;
  const auto database = clang::tooling::JSONCompilationDatabase::loadFromBuffer(
      text, error, clang::tooling::JSONCommandLineSyntax::Gnu);
  if (database == nullptr)
    return BadInput("{} holds no compile commands: {}", file.string(), error);

  std::set<fs::path> seen;
  for (const clang::tooling::CompileCommand& command : database->getAllCompileCommands()) {
    const fs::path directory = file.parent_path() / command.Directory;
    const fs::path source = files.Absolute(directory / command.Filename);
    if (!IsSource(source) || command.CommandLine.empty() || !seen.insert(source).second) continue;
    files.Find(source);
    commands.push_back({source, ArgumentsOf(command.CommandLine, source, directory, files)});
  }
  if (commands.empty()) return BadInput("{} has no command for a C or C++ source", file.string());
  return commands;
}

absl::Status AddProject(const v1::KernelSource& named, ClientFiles& files, Build& build) {
  auto commands = ReadCompileCommands(named.compile_commands(), files);
  if (!commands.ok() || !files.complete()) return commands.status();
  return Project(*std::move(commands), files, build).Assemble(named);
}

}  // namespace simdgym
