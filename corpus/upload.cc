#include "corpus/upload.h"

#include <llvm/Support/JSON.h>

#include <algorithm>
#include <map>
#include <set>

#include "compiler/bundle_file_system.h"
#include "compiler/flags.h"
#include "compiler/frontend.h"
#include "corpus/bundles.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

// Everything here is named by its absolute path on the client.
struct Upload {
  BuildArguments build;
  std::map<fs::path, std::string_view> files = {};
  std::set<fs::path> absent = {};
};

absl::StatusOr<Upload> ReadRequest(const v1::AddKernelRequest& request) {
  const fs::path directory = fs::path("/") / request.directory();
  const auto absolute = [&](const std::string& path) {
    return (directory / path).lexically_normal();
  };
  const fs::path source = absolute(request.path());
  if (!IsSource(source) && source.extension() != ".ll") {
    return BadInput("'{}' is not a C or C++ source (.c, .cc, .cpp, .cxx) or LLVM IR (.ll)",
                    request.path());
  }
  absl::StatusOr<BuildArguments> build = ParseBuildArguments(
      {request.build_arguments().begin(), request.build_arguments().end()}, directory);
  if (!build.ok()) return build.status();
  // A pattern such as *.c names the function's own source again.
  std::erase(build->sources, source);
  build->sources.insert(build->sources.begin(), source);

  Upload upload{.build = *std::move(build)};
  for (const v1::File& file : request.files()) upload.files[absolute(file.path())] = file.content();
  for (const std::string& path : request.absent_files()) upload.absent.insert(absolute(path));
  return upload;
}

// The files that the command line itself names.
std::vector<fs::path> NamedFiles(const BuildArguments& build) {
  std::vector<fs::path> files = build.sources;
  for (const auto* flags : {&build.compile, &build.link}) {
    for (const Flag& flag : *flags) {
      if (flag.path_is_file) files.push_back(flag.path);
    }
  }
  return files;
}

v1::Bundle BundleUnder(const fs::path& root, const Upload& upload) {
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
  for (const auto& [path, content] : upload.files) {
    v1::File& file = *bundle.add_files();
    file.set_path(relative(path));
    file.set_content(std::string(content));
  }
  for (const fs::path& source : upload.build.sources) bundle.add_sources(relative(source));
  add_flags(upload.build.compile, *bundle.mutable_compile_flags());
  add_flags(upload.build.link, *bundle.mutable_link_flags());
  return bundle;
}

// The deepest folder that holds all that the build touches.
fs::path RootOf(const Upload& upload, const std::set<std::string>& climbed_to) {
  fs::path root = upload.build.sources.front().parent_path();
  const auto widen = [&](const fs::path& folder) {
    while (std::ranges::mismatch(root, folder).in1 != root.end()) root = root.parent_path();
  };
  for (const auto& [path, content] : upload.files) widen(path.parent_path());
  for (const Flag& flag : upload.build.compile) {
    if (!flag.path.empty()) widen(flag.path);
  }
  for (const std::string& folder : climbed_to) widen("/" + folder);
  return root;
}

}  // namespace

absl::StatusOr<internal::Resolution> ResolveUpload(const v1::AddKernelRequest& request) {
  const absl::StatusOr<Upload> upload = ReadRequest(request);
  if (!upload.ok()) return upload.status();
  internal::Resolution resolution;
  for (const fs::path& path : NamedFiles(upload->build)) {
    if (upload->absent.contains(path)) return BadInput("cannot read {}", path.string());
    if (!upload->files.contains(path)) resolution.add_needed_files(path);
  }
  if (!resolution.needed_files().empty()) return resolution;

  const fs::path& source = upload->build.sources.front();
  if (!IsSource(source)) {
    const Upload alone{.build = {.sources = {source}}, .files = {*upload->files.find(source)}};
    *resolution.mutable_bundle() = BundleUnder(source.parent_path(), alone);
    return resolution;
  }

  const v1::Bundle in_place = BundleUnder("/", *upload);
  Frontend frontend(in_place, {});
  if (auto status = frontend.ScanIncludes(); !status.ok()) return status;
  for (const std::string& missing : frontend.files().missing()) {
    const std::string path = "/" + missing;
    if (llvm::json::isUTF8(path) && !upload->absent.contains(path)) {
      resolution.add_needed_files(path);
    }
  }
  if (!resolution.needed_files().empty()) return resolution;

  v1::Bundle& bundle = *resolution.mutable_bundle() =
      BundleUnder(RootOf(*upload, frontend.files().climbed_to()), *upload);
  bundle.set_function(request.function());
  *bundle.mutable_run_arguments() = request.run_arguments();
  bundle.set_skipped_calls(std::max(request.call(), 1U) - 1);
  if (request.function().empty()) AddCodeletMain(bundle);
  resolution.mutable_notes()->Add(upload->build.notes.begin(), upload->build.notes.end());
  return resolution;
}

}  // namespace simdgym
