#include "loaders/outliner.h"

#include "compiler/bundle_file_system.h"

namespace simdgym {

namespace fs = std::filesystem;

std::vector<fs::path> PlacesOfInclude(const std::string& name, const fs::path& file,
                                      const std::vector<Flag>& flags) {
  std::vector<fs::path> places = {(file.parent_path() / name).lexically_normal()};
  for (const Flag& flag : flags) {
    if (!flag.path.empty() && !flag.path_is_file)
      places.push_back((flag.path / name).lexically_normal());
  }
  return places;
}

Outliner::~Outliner() {
  if (frontend_) AskForMissing(frontend_->files(), files_);
}

// Starting the preprocessor takes a hundred times as long as reading a small file.
bool Outliner::MayChangeFunctions(const fs::path& file, const Outline& outline,
                                  const std::vector<Flag>& flags, std::set<fs::path>& seen) {
  bool may = outline.has_macro_with_code;
  for (const std::string& name : outline.includes) {
    for (const fs::path& header : PlacesOfInclude(name, file, flags)) {
      const std::string* text = seen.insert(header).second ? files_.Find(header) : nullptr;
      if (text == nullptr) continue;
      if (!headers_.contains(header)) headers_[header] = simdgym::OutlineOf(*text);
      may |= MayChangeFunctions(header, headers_[header], flags, seen) || IsSource(header);
    }
  }
  return may;
}

Outline Outliner::OutlineOf(const fs::path& source, const std::string& text,
                            const std::vector<Flag>& flags) {
  Outline outline = simdgym::OutlineOf(text);
  std::set<fs::path> seen;
  const bool may_change = MayChangeFunctions(source, outline, flags, seen) ||
                          outline.has_conditions ||
                          llvm::any_of(flags, [](const Flag& flag) { return flag.path_is_file; });
  if (!may_change || !files_.complete()) return outline;
  if (!frontend_) {
    in_place_ = BundleInPlace({}, files_);
    frontend_.emplace(in_place_, v1::CompileSettings());
  }
  *in_place_.mutable_compile_flags() =
      Build{{.sources = {}, .compile = flags}}.BundleUnder("/", {}).compile_flags();
  in_place_.add_compile_flags("-nostdinc");
  // Flags that clang refuses show when the kernel is added.
  if (const auto tokens = frontend_->Tokens(source.relative_path()); tokens.ok())
    ReadPreprocessed(*tokens, outline);
  return outline;
}

}  // namespace simdgym
