#include "loaders/command_choice.h"

#include <llvm/ADT/STLExtras.h>

namespace simdgym {
namespace {

namespace fs = std::filesystem;

// A source is often compiled once for a static library and once for a shared one.
std::vector<Flag> FlagsThatMatter(const CompileCommand& command) {
  std::vector<Flag> flags = command.arguments->compile;
  std::erase_if(flags, [](const Flag& flag) {
    const llvm::StringRef word = flag.words.back();
    return word.equals_insensitive("-fpic") || word.equals_insensitive("-fpie") ||
           word.starts_with("-fvisibility") || word.ends_with("_EXPORTS");
  });
  return flags;
}

bool GiveOneKernel(const CompileCommand& a, const CompileCommand& b) {
  if (a.source != b.source || a.arguments.ok() != b.arguments.ok()) return false;
  return !a.arguments.ok() || FlagsThatMatter(a) == FlagsThatMatter(b);
}

}  // namespace

bool HaveOneTarget(const CompileCommand& a, const CompileCommand& b) {
  return !a.object.empty() && a.target == b.target;
}

bool NamesItsTarget(const CompileCommand& command) {
  return llvm::any_of(fs::path(command.target), [](const fs::path& part) {
    return part.extension() == ".dir" || part.extension() == ".p";  // CMake's and Meson's.
  });
}

void Prefer(Commands& commands, const std::function<bool(const CompileCommand&)>& test) {
  const auto fails = [&](const CompileCommand* command) { return !test(*command); };
  if (!llvm::all_of(commands, fails)) std::erase_if(commands, fails);
}

void PreferObjects(Commands& commands,
                   const google::protobuf::RepeatedPtrField<std::string>& texts) {
  for (const std::string& text : texts) {
    Prefer(commands, [&](const CompileCommand& command) {
      return llvm::StringRef(command.object.native()).contains(text);
    });
  }
}

absl::StatusOr<const CompileCommand*> ChooseCommand(Commands candidates, const CompileCommand* main,
                                                    const CompileCommand* user,
                                                    const std::string& what) {
  SIMDGYM_ASSERT(!candidates.empty());
  for (const CompileCommand* near : {main, user}) {
    if (near == nullptr) continue;
    Prefer(candidates,
           [&](const CompileCommand& command) { return HaveOneTarget(command, *near); });
  }
  // One beside each of the two is no answer.
  Prefer(candidates, [&](const CompileCommand& command) {
    return llvm::any_of(Commands{main, user}, [&](const CompileCommand* near) {
      return near != nullptr && near->source.parent_path() == command.source.parent_path();
    });
  });
  const auto is_like_first = [&](const CompileCommand* each) {
    return GiveOneKernel(*each, *candidates[0]);
  };
  if (llvm::all_of(candidates, is_like_first)) {
    Prefer(candidates,
           [](const CompileCommand& c) { return c.arguments.ok() && c.arguments->optimizes; });
    return candidates.front();
  }
  return Ambiguous(candidates, what);
}

absl::Status Ambiguous(const Commands& candidates, const std::string& what) {
  std::string choices;
  for (const CompileCommand* candidate : candidates) {
    choices +=
        fmt::format("\n  {} from {}",
                    candidate->object.empty() ? "an unnamed object" : candidate->object.string(),
                    candidate->source.string());
  }
  return BadInput(
      "the project has {} more than once, and its commands do not show which goes into this "
      "program. Choose with --object and a part of the object's path, or add the source after "
      "--:{}",
      what, choices);
}

}  // namespace simdgym
