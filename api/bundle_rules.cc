#include "api/bundle_rules.h"

#include <algorithm>

#include "support/arch.h"

namespace simdgym {

namespace fs = std::filesystem;

bool IsCxxSource(const fs::path& path) {
  const fs::path extension = path.extension();
  return extension == ".cc" || extension == ".cpp" || extension == ".cxx" || extension == ".c++" ||
         extension == ".C";
}

bool IsSource(const fs::path& path) { return path.extension() == ".c" || IsCxxSource(path); }

std::vector<std::string> CompileFlagsFor(const std::string& source, const v1::Bundle& bundle,
                                         const v1::CompileSettings& settings) {
  const std::string target_flag(arch::kTargetFlag);
  std::vector<std::string> flags = {"-O3", target_flag + "native"};
  const auto own =
      std::ranges::find(bundle.source_flags(), source, &v1::Bundle::SourceFlags::source);
  const auto& given = own == bundle.source_flags().end() ? bundle.compile_flags() : own->flags();
  flags.insert(flags.end(), given.begin(), given.end());
  // One command line serves a program's C and C++ sources alike.
  const bool is_cxx = IsCxxSource(source) || std::ranges::count(flags, "c++") > 0;
  std::erase_if(flags, [&](const std::string& flag) {
    return flag.starts_with("-std=") && (flag.find("++") != std::string::npos) != is_cxx;
  });
  if (!settings.target().empty()) flags.push_back(target_flag + settings.target());
  if (settings.fp() == v1::FAST) flags.emplace_back("-ffast-math");
  return flags;
}

const std::string& FileOfNest(const v1::Bundle& bundle) {
  return bundle.nest().file().empty() ? bundle.sources(0) : bundle.nest().file();
}

std::string KernelText(const v1::Bundle& bundle) {
  return bundle.has_nest() ? fmt::format("the nest at line {}", bundle.nest().line())
                           : fmt::format("'{}'", bundle.function());
}

absl::Status CheckPaths(const v1::Bundle& bundle) {
  for (const auto* files : {&bundle.files(), &bundle.inputs()}) {
    for (const v1::File& file : *files) {
      const fs::path path = file.path();
      if (path.empty() || path.is_absolute() || std::count(path.begin(), path.end(), "..") > 0) {
        return BadInput("the bundle's path '{}' leaves its folder", file.path());
      }
    }
  }
  if (bundle.sources().empty()) return BadInput("the bundle has no source");
  for (const std::string& source : bundle.sources()) {
    if (std::ranges::count(bundle.files(), source, &v1::File::path) == 0) {
      return BadInput("the bundle lacks its source {}", source);
    }
  }
  return absl::OkStatus();
}

}  // namespace simdgym
