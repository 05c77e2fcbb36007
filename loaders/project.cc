#include "loaders/project.h"

#include <fmt/format.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <deque>
#include <ranges>

#include "compiler/bundle_file_system.h"
#include "compiler/frontend.h"
#include "inputs/symbols.h"
#include "loaders/command_choice.h"
#include "loaders/link_commands.h"
#include "loaders/outliner.h"
#include "support/arch.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

// A macro or an included file can define a symbol that the source never names. But a symbol may
// also come from a library, and then reading a whole project for it would be in vain.
constexpr int kMaxBlindParses = 32;

// The position of a command that stands in for a source which the project lacks.
constexpr uint32_t kNotInFile = UINT32_MAX;

// The last identifier before the parameters: "resize" in "image::resize<int>(float)".
std::string PlainName(const std::string& symbol) {
  const std::string readable = llvm::demangle(symbol);
  const llvm::StringRef name =
      llvm::StringRef(readable).take_until([](char c) { return c == '(' || c == '<' || c == '['; });
  return name.substr(name.find_last_of(": ") + 1).str();
}

// Whether it runs code before main, beyond what including <iostream> adds.
bool RunsAtStart(const llvm::Module& module) {
  const auto count = [&](const char* prefix) {
    return llvm::count_if(module.global_values(), [&](const llvm::GlobalValue& value) {
      return value.getName().starts_with(prefix);
    });
  };
  const llvm::GlobalVariable* constructors = module.getNamedGlobal("llvm.global_ctors");
  return constructors != nullptr &&
         (constructors->getInitializer()->getNumOperands() > count("_GLOBAL__sub_I") ||
          count("__cxx_global_var_init") > count("_ZStL8__ioinit"));
}

// GCC only warns of some things that clang refuses.
bool MayBeOldC(const CompileCommand& command) {
  return !command.is_by_clang && !IsCxxSource(command.source);
}

class Project {
 public:
  Project(const v1::KernelSource& named, const std::vector<CompileCommand>& commands,
          ClientFiles& files, Build& build)
      : named_(named), commands_(commands.begin(), commands.end()), files_(files), build_(build) {}

  absl::StatusOr<v1::ProjectBuild> Assemble() {
    RETURN_IF_ERROR(AdoptSources());
    RETURN_IF_ERROR(CheckObjects());
    for (const CompileCommand& command : commands_) {
      if (!command.arguments.ok()) continue;
      std::set<fs::path> seen;
      AskForHeaders(command.source, FlagsOf(command), seen);
      for (const Outline::Function& function : OutlineAt(command.source).functions) {
        if (!function.is_static) own_functions_.insert(function.name);
      }
    }
    if (!files_.complete()) return v1::ProjectBuild();

    in_place_ = BundleInPlace(build_, files_);
    frontend_.emplace(in_place_, v1::CompileSettings());
    absl::Status status = ChooseNamedSources();
    if (status.ok() && commands_.size() > 1 && !named_.compile_only()) status = AddDefinitions();
    for (const CompileCommand* command : chosen_) {
      if (MayBeOldC(*command)) SymbolsOf(*command);
    }
    AskForMissing(frontend_->files(), files_);
    if (!files_.complete()) return v1::ProjectBuild();  // A missing header can cause any error.
    RETURN_IF_ERROR(status);
    return ApplyChoice();
  }

 private:
  struct Symbols {
    bool compiles = false;
    bool runs_at_start = false;
    std::set<std::string> defined;
    /// Those of them that another definition replaces.
    std::set<std::string> weak;
    std::set<std::string> used;
  };

  std::vector<fs::path>& sources() { return build_.arguments.sources; }

  Commands Where(const std::function<bool(const CompileCommand&)>& test) const {
    Commands found;
    for (const CompileCommand& command : commands_) {
      if (test(command)) found.push_back(&command);
    }
    return found;
  }

  Commands CommandsOf(const fs::path& source) const {
    Commands found = Where([&](const CompileCommand& command) { return command.source == source; });
    PreferObjects(found, named_.objects());
    return found;
  }

  std::vector<Flag> FlagsOf(const CompileCommand& command) const {
    std::vector<Flag> flags = command.arguments->compile;
    if (in_old_c_.contains(&command)) {
      for (const char* flag : kFlagsForOldC) flags.push_back({{flag}});
    }
    llvm::append_range(flags, build_.arguments.compile);
    const auto sets_target = [](const Flag& flag) {
      return flag.words.front().starts_with(arch::kTargetFlag);
    };
    if (named_.project_target() && llvm::none_of(flags, sets_target)) {
      flags.insert(flags.begin(),
                   {{arch::kDefaultTargetFlags.begin(), arch::kDefaultTargetFlags.end()}});
    }
    return flags;
  }

  const Outline& OutlineAt(const fs::path& path) {
    const auto [outline, is_new] = outlines_.try_emplace(path);
    const std::string* text = is_new ? files_.Find(path) : nullptr;
    if (text != nullptr) outline->second = OutlineOf(*text);
    if (text != nullptr && IsSource(path)) AddIncludedSources(path, outline->second);
    return outline->second;
  }

  // A unity build's source holds nothing but these.
  void AddIncludedSources(const fs::path& path, Outline& outline) {
    for (const std::string& name : outline.includes) {
      if (!IsSource(name)) continue;
      const Outline& part = OutlineAt(files_.Absolute(path.parent_path() / name));
      if (&part == &outline) continue;
      outline.identifiers.insert(part.identifiers.begin(), part.identifiers.end());
      outline.outer_names.insert(part.outer_names.begin(), part.outer_names.end());
    }
  }

  bool HasMain(const CompileCommand& command) {
    const Outline& outline = OutlineAt(command.source);
    const Outline::Function* main = outline.Find("main");
    if (main != nullptr && !main->is_conditional) return true;
    if (!outline.identifiers.contains("main") && !symbols_.contains(&command)) return false;
    const Symbols& symbols = SymbolsOf(command);
    return symbols.compiles ? symbols.defined.contains("main") : main != nullptr;
  }

  // The source itself or, in a unity build, one that includes it. Empty if there is none.
  fs::path CompiledAs(const fs::path& source) {
    if (!CommandsOf(source).empty()) return source;
    Commands includers = Where([&](const CompileCommand& command) {
      return llvm::any_of(OutlineAt(command.source).includes, [&](const std::string& name) {
        return files_.Absolute(command.source.parent_path() / name) == source;
      });
    });
    PreferObjects(includers, named_.objects());
    return includers.empty() ? fs::path() : includers.front()->source;
  }

  // The project may know the file by a path through a symbolic link.
  absl::Status AdoptSources() {
    std::vector<fs::path> compiled;
    for (const fs::path& source : sources()) {
      const fs::path whole = CompiledAs(source).empty() ? source : CompiledAs(source);
      if (!llvm::is_contained(compiled, whole)) compiled.push_back(whole);
    }
    sources() = compiled;
    fs::path& first = sources().front();
    if (!CommandsOf(first).empty()) return absl::OkStatus();
    std::set<std::string> copies;
    for (const CompileCommand& command : commands_) {
      const std::string* text = files_.Find(command.source);
      if (command.source.filename() == first.filename() && text != nullptr &&
          *text == *files_.Find(first)) {
        copies.insert(command.source);
      }
    }
    if (copies.empty()) return BadInput("there is no compile command for {}", first.string());
    if (copies.size() > 1) {
      return BadInput(
          "there is no compile command for {}, but there are some for identical files; name one of "
          "these: {}",
          first.string(), fmt::join(copies, ", "));
    }
    first = *copies.begin();
    return absl::OkStatus();
  }

  absl::Status CheckObjects() const {
    for (const std::string& text : named_.objects()) {
      const auto holds_it = [&](const CompileCommand& c) {
        return llvm::StringRef(c.object.native()).contains(text);
      };
      if (llvm::none_of(commands_, holds_it))
        return BadInput("no compile command's object has '{}' in its path", text);
    }
    return absl::OkStatus();
  }

  // Parsing would find them too, but one level for each round.
  void AskForHeaders(const fs::path& file, const std::vector<Flag>& flags,
                     std::set<fs::path>& seen) {
    if (!seen.insert(file).second) return;
    for (const std::string& name : OutlineAt(file).includes) {
      if (fs::path(name).is_absolute() && !IsSource(name)) continue;
      for (const fs::path& header : PlacesOfInclude(name, file, flags)) {
        if (files_.Find(header) != nullptr) AskForHeaders(header, flags, seen);
      }
    }
  }

  absl::Status ChooseNamedSources() {
    const Commands firsts = CommandsOf(sources().front());
    if (named_.compile_only()) {  // Any will do, since nothing is measured.
      chosen_ = {firsts.front()};
      sources().resize(1);
      return absl::OkStatus();
    }
    // A source that the project lacks is compiled like the function's.
    std::vector<CompileCommand*> stand_ins;
    for (const fs::path& source : sources()) {
      if (!CommandsOf(source).empty()) continue;
      stand_ins.push_back(&commands_.emplace_back(
          CompileCommand{kNotInFile, source, {}, "", firsts.front()->arguments}));
    }
    if (!named_.synthetic()) RETURN_IF_ERROR(ChooseMain(firsts));
    for (const fs::path& source : sources()) {
      const bool is_main = main_ != nullptr && main_->source == source;
      ASSIGN_OR_RETURN(const CompileCommand* command,
                       Choose(is_main ? Commands{main_} : CommandsOf(source),
                              chosen_.empty() ? nullptr : chosen_.front(), source));
      chosen_.push_back(command);
    }
    for (CompileCommand* stand_in : stand_ins) {
      stand_in->arguments = chosen_.front()->arguments;
      symbols_.erase(stand_in);
    }
    if (main_ == nullptr || llvm::is_contained(chosen_, main_)) return absl::OkStatus();
    chosen_.push_back(main_);
    build_.arguments.notes.push_back(
        fmt::format("the program's main is in {}", main_->source.string()));
    return absl::OkStatus();
  }

  absl::StatusOr<const CompileCommand*> Choose(Commands candidates, const CompileCommand* user,
                                               const std::string& what) {
    if (main_ != nullptr) PreferLinked(candidates, *main_, files_);
    ASSIGN_OR_RETURN(const CompileCommand* chosen, ChooseCommand(candidates, main_, user, what));
    if (llvm::any_of(candidates, [&](const CompileCommand* other) {
          return other->source != chosen->source;
        })) {
      build_.arguments.notes.push_back(fmt::format(
          "several sources define {}; the one in {} is taken, and --object chooses another", what,
          chosen->source.string()));
    }
    return chosen;
  }

  Commands FindMains() {
    const auto is_named = [&](const CompileCommand& c) {
      return llvm::is_contained(sources(), c.source);
    };
    Commands mains = Where([&](const CompileCommand& c) { return is_named(c) && HasMain(c); });
    if (mains.empty()) mains = Where([&](const CompileCommand& c) { return HasMain(c); });
    if (!mains.empty()) return mains;
    // A macro or a header may define it.
    for (const CompileCommand& command : commands_ | std::views::take(kMaxBlindParses)) {
      if (Defines(command, "main")) mains.push_back(&command);
    }
    return mains;
  }

  absl::Status ChooseMain(const Commands& firsts) {
    Commands mains = FindMains();
    if (mains.empty()) return absl::OkStatus();
    PreferObjects(mains, named_.objects());
    Prefer(mains, [&](const CompileCommand& main) {
      return llvm::any_of(firsts,
                          [&](const CompileCommand* first) { return HaveOneTarget(main, *first); });
    });
    Prefer(mains, [&](const CompileCommand& main) {
      return OutlineAt(main.source).identifiers.contains(PlainName(named_.function()));
    });
    std::set<std::string> programs;
    for (const CompileCommand* main : mains) programs.insert(main->source);
    if (programs.size() > 1) {
      return BadInput(
          "the project has several programs; make the input up with --synthetic, or add one of "
          "these as a source: {}",
          fmt::join(programs, ", "));
    }
    // One main in two programs may be the same code, and still be linked with other sources.
    const bool has_several_targets = llvm::any_of(mains, [&](const CompileCommand* main) {
      return NamesItsTarget(*main) && !HaveOneTarget(*main, *mains.front());
    });
    if (has_several_targets) return Ambiguous(mains, *programs.begin());
    ASSIGN_OR_RETURN(main_, ChooseCommand(mains, nullptr, nullptr, *programs.begin()));
    return absl::OkStatus();
  }

  // As a linker takes members from an archive.
  absl::Status AddDefinitions() {
    linkable_ = FindLinkable();
    links_whole_target_ = main_ != nullptr &&
                          (NamesItsTarget(*main_) ||
                           Where([&](const CompileCommand& c) { return HasMain(c); }).size() == 1);
    AddWhatRunsAtStart();
    for (size_t i = 0; i < chosen_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
      const CompileCommand& user = *chosen_[i];
      for (const std::string& symbol : SymbolsOf(user).used)
        RETURN_IF_ERROR(AddDefinition(symbol, user));
      for (const std::string& symbol : SymbolsOf(user).weak)
        RETURN_IF_ERROR(AddReplacement(symbol, user));
    }
    return absl::OkStatus();
  }

  bool Defines(const CompileCommand& command, const std::string& symbol) {
    return SymbolsOf(command).defined.contains(symbol);
  }

  Commands Unchosen() {
    std::set<fs::path> taken;
    for (const CompileCommand* command : chosen_) taken.insert(command->source);
    Commands rest = linkable_;
    std::erase_if(rest,
                  [&](const CompileCommand* command) { return taken.contains(command->source); });
    return rest;
  }

  // Not what has a main, nor what is known to be compiled for another program.
  Commands FindLinkable() {
    const Commands other_programs = Where([&](const CompileCommand& command) {
      return NamesItsTarget(command) && main_ != nullptr && !HaveOneTarget(command, *main_) &&
             HasMain(command);
    });
    return Where([&](const CompileCommand& command) {
      const auto holds_it = [&](const CompileCommand* other) {
        return HaveOneTarget(command, *other);
      };
      return llvm::none_of(other_programs, holds_it) && !HasMain(command);
    });
  }

  absl::Status AddDefinition(const std::string& symbol, const CompileCommand& user) {
    if (llvm::any_of(chosen_, [&](const CompileCommand* c) { return Defines(*c, symbol); })) {
      return absl::OkStatus();
    }
    Commands definers = FindDefiners(symbol);
    if (definers.empty()) return absl::OkStatus();
    PreferObjects(definers, named_.objects());
    ASSIGN_OR_RETURN(const CompileCommand* chosen,
                     Choose(definers, &user, fmt::format("'{}'", llvm::demangle(symbol))));
    chosen_.push_back(chosen);
    return absl::OkStatus();
  }

  // Only a macro or an included file spells the name. The program's own target comes first.
  Commands FindHiddenDefiner(const std::string& symbol, Commands rest) {
    std::erase_if(rest, [&](const CompileCommand* command) { return symbols_.contains(command); });
    std::ranges::sort(rest, {}, [&](const CompileCommand* command) {
      return std::pair(main_ == nullptr || !HaveOneTarget(*command, *main_), command->position);
    });
    const std::string name = PlainName(symbol);
    for (const CompileCommand* command : rest) {
      const bool may_parse = OutlineAt(command->source).identifiers.contains(name) ||
                             ++blind_parses_ <= kMaxBlindParses;
      if (may_parse && Defines(*command, symbol)) return {command};
    }
    return {};
  }

  Commands FindDefiners(const std::string& symbol) {
    const std::string name = PlainName(symbol);
    const Commands rest = Unchosen();
    Commands definers;
    const auto look = [&](const CompileCommand* command) {
      if (!llvm::is_contained(definers, command) && Defines(*command, symbol))
        definers.push_back(command);
    };
    for (const CompileCommand* command : rest) {
      if (symbols_.contains(command) || OutlineAt(command->source).outer_names.contains(name))
        look(command);
    }
    if (definers.empty()) definers = FindHiddenDefiner(symbol, rest);
    if (definers.empty()) return definers;
    for (const CompileCommand* command : rest) {
      const auto has_its_source = [&](const CompileCommand* c) {
        return c->source == command->source;
      };
      if (llvm::any_of(definers, has_its_source)) look(command);
      // One that clang cannot read may be the right one, and another must not take its place.
      const Outline::Function* function = OutlineAt(command->source).Find(name);
      if (function != nullptr && !function->is_static && !SymbolsOf(*command).compiles)
        definers.push_back(command);
    }
    return definers;
  }

  bool IsSurelyLinked(const CompileCommand& command) const {
    return links_whole_target_ && HaveOneTarget(command, *main_);
  }

  // Nothing need refer to a source that only registers itself.
  void AddWhatRunsAtStart() {
    for (const CompileCommand* command : Unchosen()) {
      if (IsSurelyLinked(*command) && SymbolsOf(*command).runs_at_start) chosen_.push_back(command);
    }
  }

  // An object of the program replaces a weak definition, and a library's member does not.
  absl::Status AddReplacement(const std::string& symbol, const CompileCommand& weak) {
    const auto replaces = [&](const CompileCommand* command) {
      return Defines(*command, symbol) && !SymbolsOf(*command).weak.contains(symbol);
    };
    if (main_ == nullptr || llvm::any_of(chosen_, replaces)) return absl::OkStatus();
    Commands rivals = {&weak};
    for (const CompileCommand* command : Unchosen()) {
      if (!OutlineAt(command->source).outer_names.contains(PlainName(symbol)) || !replaces(command))
        continue;
      if (IsSurelyLinked(*command) || !NamesItsTarget(*main_)) rivals.push_back(command);
    }
    PreferObjects(rivals, named_.objects());
    Prefer(rivals, [&](const CompileCommand& command) {
      return &command != &weak && IsSurelyLinked(command);
    });
    if (rivals.size() > 1) return Ambiguous(rivals, fmt::format("'{}'", llvm::demangle(symbol)));
    if (rivals.front() != &weak) chosen_.push_back(rivals.front());
    return absl::OkStatus();
  }

  // A source that does not compile defines nothing. If it is the function's, that shows later.
  const Symbols& SymbolsOf(const CompileCommand& command) {
    const auto [entry, is_new] = symbols_.try_emplace(&command);
    Symbols& symbols = entry->second;
    if (!is_new || !command.arguments.ok()) return symbols;
    llvm::LLVMContext context;
    const auto parse = [&] {
      *in_place_.mutable_compile_flags() =
          Build{{.sources = {}, .compile = FlagsOf(command)}}.BundleUnder("/", {}).compile_flags();
      return frontend_->Parse(command.source.relative_path(), context);
    };
    absl::StatusOr<ParsedSource> parsed = parse();
    if (!parsed.ok() && MayBeOldC(command)) {
      in_old_c_.insert(&command);
      parsed = parse();
    }
    if (!parsed.ok()) {
      const std::string message = MessageOf(parsed.status());
      if (files_.Find(command.source) != nullptr)
        failures_[&command] = message.substr(0, message.find('\n'));
      return symbols;
    }
    symbols.compiles = true;
    symbols.runs_at_start = RunsAtStart(*parsed->module);
    for (const llvm::GlobalValue& value : parsed->module->global_values()) {
      const std::string name = value.getName().str();
      if (!value.isDeclarationForLinker()) {
        if (!value.hasLocalLinkage()) symbols.defined.insert(name);
        if (value.hasWeakAnyLinkage()) symbols.weak.insert(name);
      } else if (llvm::isa<llvm::Function>(value)
                     ? own_functions_.contains(name) || !IsRuntimeFunction(name)
                     : !IsRuntimeVariable(name)) {
        symbols.used.insert(name);
      }
    }
    return symbols;
  }

  absl::StatusOr<v1::ProjectBuild> ApplyChoice() {
    v1::ProjectBuild project;
    BuildArguments& all = build_.arguments;
    for (const Flag& flag : all.compile) {
      project.mutable_added_flags()->Add(flag.words.begin(), flag.words.end());
      if (!flag.path.empty()) project.add_added_flags(flag.path);
    }
    for (const CompileCommand& command : commands_) {
      if (!failures_.contains(&command) || llvm::is_contained(chosen_, &command)) continue;
      all.notes.push_back(fmt::format("left out {}, which does not compile: {}",
                                      command.source.string(), failures_[&command]));
    }
    sources().clear();
    for (const CompileCommand* command : chosen_) {
      if (!command->arguments.ok()) {
        return BadInput("in the command for {}: {}", command->source.string(),
                        MessageOf(command->arguments.status()));
      }
      sources().push_back(command->source);
      if (command->position == kNotInFile) continue;
      (*project.mutable_commands())[sources().size() - 1] = command->position;
      if (command != chosen_.front()) build_.own_flags[command->source] = FlagsOf(*command);
      llvm::append_range(all.link, command->arguments->link);
      for (const std::string& note : command->arguments->notes) {
        if (!llvm::is_contained(all.notes, note)) all.notes.push_back(note);
      }
    }
    all.compile = FlagsOf(*chosen_.front());
    return project;
  }

  const v1::KernelSource& named_;
  std::deque<CompileCommand> commands_;
  ClientFiles& files_;
  Build& build_;
  v1::Bundle in_place_;
  std::optional<Frontend> frontend_;
  std::map<fs::path, Outline> outlines_;
  // A project's `random` or `error` wins over the C library's.
  std::set<std::string> own_functions_;
  std::map<const CompileCommand*, Symbols> symbols_;
  std::map<const CompileCommand*, std::string> failures_;
  std::set<const CompileCommand*> in_old_c_;
  int blind_parses_ = 0;
  /// All the objects of the target of `main_` go into its program.
  bool links_whole_target_ = false;
  const CompileCommand* main_ = nullptr;
  /// The function's comes first.
  Commands chosen_;
  Commands linkable_;
};

}  // namespace

absl::StatusOr<v1::ProjectBuild> AddProject(const v1::KernelSource& named, ClientFiles& files,
                                            Build& build) {
  ASSIGN_OR_RETURN(const std::vector<CompileCommand> commands,
                   ReadCompileCommands(named.compile_commands(), files));
  if (!files.complete()) return v1::ProjectBuild();
  return Project(named, commands, files, build).Assemble();
}

}  // namespace simdgym
