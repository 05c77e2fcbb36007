#include "profile/harvest.h"

#include <absl/strings/str_replace.h>
#include <toml++/toml.h>

#include <sstream>

#include "api/bundle_rules.h"
#include "profile/hot_kernels.h"
#include "support/files.h"
#include "support/hash.h"

namespace simdgym::profile {
namespace {

namespace fs = std::filesystem;

constexpr double kLeastShare = 0.01;
// A loop needs no kernel of its own if one in the same file runs it for this much of its time.
constexpr double kCovered = 0.9;

template <typename Words>
toml::array ArrayOf(const Words& words) {
  toml::array array;
  array.insert(array.end(), words.begin(), words.end());
  return array;
}

// Each source's flags, which a manifest alone cannot give.
std::string CompileCommandsOf(const v1::Bundle& bundle) {
  std::vector<std::string> sources(bundle.sources().begin(), bundle.sources().end());
  std::ranges::sort(sources);
  toml::array commands;
  for (const std::string& source : sources) {
    const auto own =
        std::ranges::find(bundle.source_flags(), source, &v1::Bundle::SourceFlags::source);
    toml::array words =
        ArrayOf(own == bundle.source_flags().end() ? bundle.compile_flags() : own->flags());
    words.insert(words.begin(), "clang");
    if (!bundle.root().empty()) words.push_back("-iquote.");
    words.push_back("-c");
    words.push_back("./" + source);
    commands.push_back(toml::table{{"directory", "."}, {"file", source}, {"arguments", words}});
  }
  std::ostringstream text;
  text << toml::json_formatter(commands) << "\n";
  return text.str();
}

class Dataset {
 public:
  /// kFailedPrecondition if the kernel would need something that cannot be moved.
  absl::Status Add(const std::string& name, const std::string& family, const v1::Bundle& bundle) {
    if (!bundle.external_files().empty())
      return Unusable("it needs {}, which no system package provides",
                      bundle.external_files(0).path());
    for (const v1::File& input : bundle.inputs()) {
      if (input.path() == kManifestName ||
          (files_.contains(input.path()) && files_[input.path()] != input.content()))
        return Unusable("its input {} has the name of another file of the dataset", input.path());
    }
    const fs::path folder = AddSources(family, bundle);
    toml::table kernel{{"name", name},
                       {"family", family},
                       {"line", bundle.nest().line()},
                       {"call", bundle.skipped_calls() + 1},
                       {"compile_commands", folder.string()}};
    const auto in_folder = [&](const std::string& word) {
      const bool is_file = std::ranges::count(bundle.files(), word, &v1::File::path) > 0;
      return is_file ? (folder / word).string() : word;
    };
    const auto set_list = [&](const char* key, const auto& items, const auto& text_of) {
      toml::array list;
      for (const auto& item : items) list.push_back(std::string(text_of(item)));
      if (!list.empty()) kernel.insert(key, list);
    };
    set_list("sources", bundle.sources(), in_folder);
    set_list("flags", bundle.link_flags(), in_folder);
    set_list("arguments", bundle.run_arguments(), std::identity());
    set_list("inputs", bundle.inputs(), std::mem_fn(&v1::File::path));
    if (!bundle.function().empty()) kernel.insert("function", bundle.function());
    if (!bundle.nest().file().empty()) kernel.insert("file", in_folder(bundle.nest().file()));
    for (const v1::File& input : bundle.inputs()) files_[input.path()] = input.content();
    if (!bundle.standard_input().empty()) {
      const std::string path = "stdin-" + ShortHash(bundle.standard_input());
      files_[path] = bundle.standard_input();
      kernel.insert("stdin", path);
    }
    kernels_.push_back(std::move(kernel));
    return absl::OkStatus();
  }

  bool empty() const { return kernels_.empty(); }

  // The manifest comes last, so that a folder that has one is whole.
  absl::Status Write(const fs::path& out) const {
    for (const auto& [path, content] : files_) RETURN_IF_ERROR(WriteFile(out / path, content));
    std::ostringstream manifest;
    manifest << toml::table{{"version", 1}, {"kernel", kernels_}} << "\n";
    return WriteFile(out / kManifestName, manifest.str());
  }

 private:
  static std::string ShortHash(const std::string& text) { return HashOf({text}).substr(0, 8); }

  // Kernels of one program share its folder.
  fs::path AddSources(const std::string& family, const v1::Bundle& bundle) {
    const std::string commands = CompileCommandsOf(bundle);
    std::string all = commands;
    for (const v1::File& file : bundle.files()) all += file.SerializeAsString();
    fs::path folder = fmt::format("sources-{}-{}", family, ShortHash(all));
    files_[folder / "compile_commands.json"] = commands;
    // CMake's unity builds and precompiled headers include by absolute paths.
    const std::string absolute = "include \"" + (fs::path(bundle.root()) / "").string();
    for (const v1::File& file : bundle.files())
      files_[folder / file.path()] =
          absl::StrReplaceAll(file.content(), {{absolute, "include \""}});
    return folder;
  }

  std::map<fs::path, std::string> files_;
  toml::array kernels_;
};

class Harvester {
 public:
  Harvester(Client& client, const Profile& profile, const ProfileOptions& options)
      : client_(client), profile_(profile), kernels_(client, profile, {}, options.tell) {}

  /// Returns the name of the kernel that has the loop.
  absl::StatusOr<std::string> Cover(size_t loop) {
    for (const auto& [taken, name] : names_) {
      const double beyond = profile_.ShareWithin({taken, loop}) - profile_.ShareWithin({taken});
      if (beyond <= (1 - kCovered) * profile_.loops[loop].share &&
          profile_.loops[taken].place.file() == profile_.loops[loop].place.file())
        return name;
    }
    ASSIGN_OR_RETURN(const HotKernel hot, kernels_.Load(profile_.NestOf(loop)));
    if (names_.contains(hot.loop)) return names_[hot.loop];
    v1::ObserveRequest request;
    request.mutable_kernel()->set_kernel(hot.kernel.id());
    request.mutable_observe()->set_bundle(true);
    ASSIGN_OR_RETURN(const v1::Observation seen, client_.Observe(request));
    const std::string& program = profile_.loops[hot.loop].program;
    std::string name = program + "/" + hot.kernel.name();
    const auto has_name = [&](const auto& entry) { return entry.second == name; };
    while (std::ranges::any_of(names_, has_name)) name += "+";
    RETURN_IF_ERROR(dataset_.Add(name, program, seen.bundle()));
    return names_[hot.loop] = name;
  }

  double CoveredShare() const {
    std::set<size_t> taken;
    for (const auto& [loop, name] : names_) taken.insert(loop);
    return profile_.ShareWithin(taken);
  }

  const Dataset& dataset() const { return dataset_; }

 private:
  Client& client_;
  const Profile& profile_;
  HotKernels kernels_;
  Dataset dataset_;
  std::map<size_t, std::string> names_;
};

}  // namespace

absl::StatusOr<internal::HotReport> Harvest(Client& client, const ProfileOptions& options,
                                            const fs::path& out) {
  std::error_code error;
  if (fs::exists(out, error) && !(fs::is_directory(out, error) && fs::is_empty(out, error)))
    return BadInput("{} exists; name a new or an empty folder for the dataset", out.string());
  ASSIGN_OR_RETURN(const Profile profile, ProfileCommand(client, options));
  internal::HotReport report = profile.Report(kLeastShare);
  Harvester harvester(client, profile, options);
  for (int index = 0; index < report.loops_size(); ++index) {
    const absl::StatusOr<std::string> name = harvester.Cover(index);
    if (ExitStatusOf(name.status()) == 1) return name.status();
    report.mutable_loops(index)->set_kernel(name.value_or(""));
    report.mutable_loops(index)->set_obstacle(MessageOf(name.status()));
  }
  report.set_in_kernels(harvester.CoveredShare());
  if (!harvester.dataset().empty()) RETURN_IF_ERROR(harvester.dataset().Write(out));
  return report;
}

}  // namespace simdgym::profile
