#include "loaders/upload.h"

#include <algorithm>
#include <set>

#include "compiler/bundle_file_system.h"
#include "compiler/frontend.h"
#include "loaders/entry.h"
#include "loaders/marked_nest.h"
#include "loaders/project.h"
#include "support/files.h"
#include "support/system_files.h"
#include "support/text.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;
using Files = std::map<std::string, const std::string*>;

absl::StatusOr<Build> ReadBuild(const v1::KernelSource& named, const ClientFiles& files) {
  const fs::path source = files.Absolute(named.path());
  if (!IsSource(source) && source.extension() != ".ll") {
    return BadInput(
        "'{}' is not a C or C++ source (.c, .cc, .cpp, .cxx) or LLVM IR (.ll){}", named.path(),
        source.extension().string().starts_with(".h") ? "; name a source that includes it" : "");
  }
  ASSIGN_OR_RETURN(BuildArguments arguments, ParseBuildArguments({named.build_arguments().begin(),
                                                                  named.build_arguments().end()},
                                                                 files.directory()));
  // A pattern such as *.c names the function's own source again.
  std::vector<fs::path> sources = {source};
  for (const fs::path& other : arguments.sources) {
    if (!llvm::is_contained(sources, other)) sources.push_back(other);
  }
  arguments.sources = sources;
  return Build{std::move(arguments)};
}

// The files that the command line itself names.
absl::StatusOr<Files> NamedFiles(const Build& build, ClientFiles& files) {
  std::vector<fs::path> paths = build.arguments.sources;
  for (const Flag& flag : build.AllFlags()) {
    if (flag.path_is_file) paths.push_back(flag.path);
  }
  Files named;
  for (const fs::path& path : paths) {
    ASSIGN_OR_RETURN(const std::string* content, files.Require(path));
    named[path] = content;
  }
  return named;
}

// The deepest folder that holds all that the build touches.
fs::path RootOf(const Build& build, const Files& used, const std::set<std::string>& climbed_to) {
  fs::path root = build.arguments.sources.front().parent_path();
  const auto widen = [&](const fs::path& folder) {
    while (!IsUnder(folder, root)) root = root.parent_path();
  };
  for (const auto& [path, content] : used) widen(fs::path(path).parent_path());
  for (const Flag& flag : build.AllFlags()) {
    if (!flag.path.empty() && !flag.path_is_file) widen(flag.path);
  }
  for (const std::string& folder : climbed_to) widen("/" + folder);
  return root;
}

// With the headers that the sources include, and no other file.
absl::Status Gather(const Build& build, ClientFiles& files, internal::Resolution& resolution) {
  absl::StatusOr<Files> used = NamedFiles(build, files);
  if (!used.ok() || !files.complete()) return used.status();
  const v1::Bundle in_place = BundleInPlace(build, files);
  Frontend frontend(in_place, {});
  RETURN_IF_ERROR(frontend.ScanIncludes());
  const BundleFileSystem& seen = frontend.files();
  AskForMissing(seen, files);
  if (!files.complete()) return absl::OkStatus();
  for (const std::string& path : seen.used()) (*used)["/" + path] = files.Find("/" + path);
  bool needs_root = seen.used_root() || !seen.missing_outside().empty();
  for (const auto& [path, real] : seen.outside()) {
    if (IsSystemFile(real)) continue;
    ASSIGN_OR_RETURN((*used)[path], files.Require(path));
    needs_root = true;
  }
  const fs::path root = RootOf(build, *used, seen.climbed_to());
  *resolution.mutable_bundle() = build.BundleUnder(root, *used);
  resolution.set_root(root);
  if (needs_root) resolution.mutable_bundle()->set_root(root);
  return absl::OkStatus();
}

// Where the name of a file may start in an argument: at its start, or after "--option=".
std::vector<size_t> PathStartsIn(const std::string& word) {
  const size_t equals = word.find('=');
  return equals == std::string::npos ? std::vector<size_t>{0} : std::vector<size_t>{0, equals + 1};
}

// The program runs in a folder of its own. A file from outside the client's working directory goes
// there under its name alone. Returns its path in that folder.
absl::StatusOr<std::string> AddProgramInput(const std::string& given, ClientFiles& files,
                                            v1::Bundle& bundle) {
  fs::path path = files.Absolute(given).lexically_relative(files.Absolute(""));
  if (*path.begin() == "..") path = path.filename();
  const std::string& content = *files.Find(given);
  const auto earlier = std::ranges::find(bundle.inputs(), path.string(), &v1::File::path);
  if (earlier == bundle.inputs().end()) {
    v1::File& input = *bundle.add_inputs();
    input.set_path(path);
    input.set_content(content);
  } else if (earlier->content() != content) {
    return BadInput("two input files would both be called {}", path.string());
  }
  return path;
}

// An argument that names a file is changed to name the copy, so the user's own is never used.
absl::Status AddInputs(const v1::KernelSource& named, ClientFiles& files, v1::Bundle& bundle) {
  if (!named.standard_input().empty())
    bundle.set_standard_input(*files.Find(named.standard_input()));
  for (const std::string& given : named.input_files())
    RETURN_IF_ERROR(AddProgramInput(given, files, bundle).status());
  for (std::string word : named.run_arguments()) {
    for (const size_t start : PathStartsIn(word)) {
      if (files.Find(word.substr(start)) == nullptr) continue;
      ASSIGN_OR_RETURN(const std::string path, AddProgramInput(word.substr(start), files, bundle));
      word.replace(start, std::string::npos, path);
      break;
    }
    bundle.add_run_arguments(word);
  }
  return absl::OkStatus();
}

absl::Status CheckNamesNoServerPath(const Build& build) {
  for (const Flag& flag : build.AllFlags()) {
    if (!flag.names_server_path) continue;
    return BadInput(
        "the flag {} names a path on the server, which only a private server allows. Name your "
        "archives and objects themselves, and they are uploaded",
        flag.words.front());
  }
  return absl::OkStatus();
}

absl::Status AddNest(const v1::KernelSource& named, const ClientFiles& files,
                     internal::Resolution& resolution) {
  v1::Bundle& bundle = *resolution.mutable_bundle();
  const std::string given = named.line_file().empty() ? named.path() : named.line_file();
  std::string file = files.Absolute(given).lexically_relative(resolution.root());
  if (std::ranges::count(bundle.files(), file, &v1::File::path) == 0) {
    if (given != named.path()) return BadInput("{} does not include {}", named.path(), given);
    file = bundle.sources(0);  // The project knows it by another path.
  }
  bundle.mutable_nest()->set_line(named.line());
  if (file != bundle.sources(0)) bundle.mutable_nest()->set_file(file);
  return absl::OkStatus();
}

absl::Status Resolve(const v1::KernelSource& named, bool trusted, ClientFiles& files,
                     internal::Resolution& resolution) {
  for (const std::string& input : named.input_files())
    RETURN_IF_ERROR(files.Require(input).status());
  if (!named.standard_input().empty())
    RETURN_IF_ERROR(files.Require(named.standard_input()).status());
  for (const std::string& word : named.run_arguments()) {
    for (const size_t start : PathStartsIn(word)) files.Find(word.substr(start));
  }
  const std::optional<Recording> recording = FindRecording(files.Absolute(named.path()), files);
  RETURN_IF_ERROR(ResolveSources(named, trusted, files, resolution));
  if (!files.complete() || !IsSource(named.path())) return absl::OkStatus();
  v1::Bundle& bundle = *resolution.mutable_bundle();
  bundle.set_function(named.function());
  bundle.set_skipped_calls(std::max(named.call(), 1U) - 1);
  if (named.line() > 0) RETURN_IF_ERROR(AddNest(named, files, resolution));
  if (!named.compile_only()) TakeMarkedNest(resolution);
  RETURN_IF_ERROR(AddInputs(named, files, bundle));
  return SupplyMain(named, recording, files, resolution);
}

absl::Status CheckFlags(const google::protobuf::RepeatedPtrField<std::string>& given,
                        const v1::Bundle& bundle, bool trusted) {
  // Parsing makes two words of a definition, but the one that hides `main` is added as one.
  std::vector<std::string> words;
  for (const std::string& word : given) {
    const bool hides_main = word.starts_with("-Dmain=");
    if (hides_main) words.emplace_back("-D");
    words.push_back(word.substr(hides_main ? 2 : 0));
  }
  const fs::path root(BundleFileSystem::kRoot);
  ASSIGN_OR_RETURN(const auto parsed, ParseBuildArguments(words, root));
  const Build build{parsed};
  // What parsing would drop or rewrite has not been judged, and a bundle's words are used as they
  // are.
  const v1::Bundle again = build.BundleUnder(root, {});
  // Each counts once, or a macro's text could vouch for a flag that is spelled like it.
  std::multiset<std::string> judged(again.compile_flags().begin(), again.compile_flags().end());
  judged.insert(again.link_flags().begin(), again.link_flags().end());
  for (const std::string& word : words) {
    if (!judged.extract(word)) return BadInput("the bundle's flag {} is not supported", word);
  }
  for (const Flag& flag : build.AllFlags()) {
    const fs::path path = flag.path.lexically_relative(root);
    const bool is_missing = flag.path_is_file &&
                            std::ranges::count(bundle.files(), path.native(), &v1::File::path) == 0;
    if (!flag.path.empty() && (*path.begin() == ".." || is_missing)) {
      return BadInput("the bundle's flags name {}, which is not in it", path.string());
    }
  }
  return trusted ? absl::OkStatus() : CheckNamesNoServerPath(build);
}

// A bundle from a client must be one that Resolve could have made.
absl::Status CheckBundle(const v1::Bundle& bundle, bool trusted) {
  absl::Status status = CheckPaths(bundle);
  status.Update(CheckFlags(bundle.compile_flags(), bundle, trusted));
  status.Update(CheckFlags(bundle.link_flags(), bundle, trusted));
  for (const auto& own : bundle.source_flags()) {
    status.Update(CheckFlags(own.flags(), bundle, trusted));
  }
  return status;
}

}  // namespace

absl::Status ResolveSources(const v1::KernelSource& named, bool trusted, ClientFiles& files,
                            internal::Resolution& resolution) {
  ASSIGN_OR_RETURN(Build build, ReadBuild(named, files));
  const fs::path source = build.arguments.sources.front();
  ASSIGN_OR_RETURN(const Files sources, NamedFiles(build, files));
  if (!files.complete()) return absl::OkStatus();
  if (!IsSource(source)) {
    *resolution.mutable_bundle() =
        Build{{{source}}}.BundleUnder(source.parent_path(), {*sources.find(source)});
    return absl::OkStatus();
  }

  if (!named.compile_commands().empty()) {
    ASSIGN_OR_RETURN(*resolution.mutable_project(), AddProject(named, files, build));
  } else if (!named.objects().empty()) {
    return BadInput("--object chooses among compile commands, so it needs -p");
  }
  if (!trusted) RETURN_IF_ERROR(CheckNamesNoServerPath(build));
  if (files.complete()) RETURN_IF_ERROR(Gather(build, files, resolution));
  if (!files.complete()) return absl::OkStatus();
  for (const std::string& note : build.arguments.notes) resolution.add_notes(DecodeText(note));
  return absl::OkStatus();
}

absl::StatusOr<internal::Resolution> ResolveUpload(const v1::AddKernelRequest& request,
                                                   bool trusted) {
  internal::Resolution resolution;
  if (request.has_bundle()) {
    RETURN_IF_ERROR(CheckBundle(request.bundle(), trusted));
    *resolution.mutable_bundle() = request.bundle();
    return resolution;
  }
  ClientFiles files(request.source().directory(), request.sent());
  RETURN_IF_ERROR(Resolve(request.source(), trusted, files, resolution));
  resolution.mutable_needed_files()->Add(files.needed().begin(), files.needed().end());
  return resolution;
}

}  // namespace simdgym
