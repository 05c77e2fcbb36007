#include "loaders/build.h"

#include "compiler/bundle_file_system.h"
#include "support/files.h"
#include "support/system_files.h"

namespace simdgym {

namespace fs = std::filesystem;

std::vector<Flag> Build::AllFlags() const {
  std::vector<Flag> all = arguments.compile;
  all.insert(all.end(), arguments.link.begin(), arguments.link.end());
  for (const auto& [source, flags] : own_flags) all.insert(all.end(), flags.begin(), flags.end());
  return all;
}

v1::Bundle Build::BundleUnder(const fs::path& root,
                              const std::map<std::string, const std::string*>& files) const {
  const auto relative = [&](const fs::path& path) {
    return path.lexically_relative(root).string();
  };
  const auto add_flags = [&](const std::vector<Flag>& flags, auto& words) {
    for (const Flag& flag : flags) {
      words.Add(flag.words.begin(), flag.words.end());
      if (!flag.path.empty()) words.Add(relative(flag.path));
    }
  };
  v1::Bundle bundle;
  for (const auto& [path, content] : files) {
    v1::File& file = *bundle.add_files();
    file.set_path(relative(path));
    file.set_content(*content);
  }
  for (const fs::path& source : arguments.sources) bundle.add_sources(relative(source));
  add_flags(arguments.compile, *bundle.mutable_compile_flags());
  add_flags(arguments.link, *bundle.mutable_link_flags());
  for (const auto& [source, flags] : own_flags) {
    v1::Bundle::SourceFlags& own = *bundle.add_source_flags();
    own.set_source(relative(source));
    add_flags(flags, *own.mutable_flags());
  }
  return bundle;
}

v1::Bundle BundleInPlace(const Build& build, const ClientFiles& files) {
  v1::Bundle bundle = build.BundleUnder("/", files.all());
  bundle.set_root("/");
  return bundle;
}

void AskForMissing(const BundleFileSystem& seen, ClientFiles& files) {
  for (const std::string& path : seen.missing()) files.Find("/" + path);
  for (const std::string& path : seen.missing_outside()) files.Find(path);
  for (const auto& [path, real] : seen.outside()) {
    if (IsSystemFile(real)) continue;
    if (absl::StatusOr<std::string> content = ReadFile(real); content.ok())
      files.Adopt(path, *std::move(content));
    files.Find(path);
  }
}

}  // namespace simdgym
