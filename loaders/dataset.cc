#include "loaders/dataset.h"

#include <algorithm>

#include "corpus/bundles.h"
#include "loaders/compile_commands.h"
#include "loaders/folder.h"
#include "loaders/manifest.h"
#include "loaders/outline.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

std::vector<Flag> FlagsOf(const CompileCommand& command) {
  return command.arguments.ok() ? command.arguments->compile : std::vector<Flag>();
}

// Of its first command, if it has a project.
absl::StatusOr<ListedSource> WithOwnFlags(const v1::KernelSource& named, ClientFiles& files) {
  ListedSource source{named.path()};
  if (named.compile_commands().empty()) return source;
  ASSIGN_OR_RETURN(const auto commands, ReadCompileCommands(named.compile_commands(), files));
  const auto own =
      std::ranges::find(commands, files.Absolute(source.path), &CompileCommand::source);
  if (own != commands.end()) source.flags = FlagsOf(*own);
  return source;
}

absl::Status ListProject(const v1::KernelSource& named, ClientFiles& files,
                         v1::ListKernelsResponse& response) {
  const auto commands = ReadCompileCommands(named.path(), files);
  if (!commands.ok() || !files.complete()) return commands.status();
  v1::KernelSource source = named;
  source.set_compile_commands(named.path());
  std::vector<ListedSource> sources;
  std::set<fs::path> seen;
  for (const CompileCommand& command : *commands) {
    if (seen.insert(command.source).second) sources.push_back({command.source, FlagsOf(command)});
  }
  ListFunctions(source, sources, files, response);
  return absl::OkStatus();
}

absl::Status List(const v1::ListKernelsRequest& request, ClientFiles& files,
                  v1::ListKernelsResponse& response) {
  const v1::KernelSource& named = request.source();
  const fs::path path = named.path();
  if (named.line() > 0 && (request.has_folder() || !IsSource(path))) {
    return BadInput(
        "--line needs a C or C++ source, and {} is not one. For a header, name a source that "
        "includes "
        "it and give --line HEADER:N",
        path.string());
  }
  if (request.has_folder()) {
    if (std::ranges::count(request.folder().paths(), kManifestName) > 0) {
      return ListManifest(path / kManifestName, named, files, response);
    }
    ListFolder(named, request.folder(), files, response);
    return absl::OkStatus();
  }
  if (HasExtension(path, ".toml")) return ListManifest(path, named, files, response);
  if (HasExtension(path, ".json")) return ListProject(named, files, response);
  const absl::StatusOr<const std::string*> text = files.Require(path);
  if (!text.ok() || !files.complete()) return text.status();
  if (IsSource(path) && named.function().empty() && named.line() == 0 &&
      (named.compile_only() || !OutlineOf(**text).identifiers.contains("loop"))) {
    ASSIGN_OR_RETURN(const ListedSource source, WithOwnFlags(named, files));
    ListFunctions(named, {source}, files, response);
    if (!response.kernels().empty() || named.compile_only()) return absl::OkStatus();
    response.Clear();  // The compiler says more about what the file lacks.
  }
  v1::Kernel& kernel = *response.add_kernels();
  kernel.set_name(KernelName(named));
  *kernel.mutable_source() = named;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::ListKernelsResponse> ListClientDataset(const v1::ListKernelsRequest& request) {
  ClientFiles files(request.source().directory(), request.sent());
  v1::ListKernelsResponse response;
  RETURN_IF_ERROR(List(request, files, response));
  if (files.complete()) return response;
  response.Clear();
  response.mutable_needed_files()->Add(files.needed().begin(), files.needed().end());
  return response;
}

}  // namespace simdgym
