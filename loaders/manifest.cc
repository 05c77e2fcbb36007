#include "loaders/manifest.h"

#include <toml++/toml.h>

#include "compiler/flags.h"
#include "corpus/bundles.h"
#include "support/text.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;
using Words = google::protobuf::RepeatedPtrField<std::string>;

constexpr int64_t kFormatVersion = 1;

// Each returns what the value should have been, or null.
const char* Read(const toml::node& node, std::string& text) {
  if (!node.is_string()) return "a string";
  text = **node.as_string();
  return nullptr;
}

const char* Read(const toml::node& node, Words& words) {
  const toml::array* array = node.as_array();
  if (array == nullptr) return "a list of strings";
  for (const toml::node& word : *array) {
    if (Read(word, *words.Add()) != nullptr) return "a list of strings";
  }
  return nullptr;
}

// Lists add to the defaults; the rest replaces them.
struct Entry {
  absl::Status Set(std::string_view key, const toml::node& node) {
    v1::KernelSource& source = *kernel.mutable_source();
    const std::map<std::string_view, std::string*> texts = {
        {"name", kernel.mutable_name()},
        {"family", kernel.mutable_family()},
        {"split", kernel.mutable_split()},
        {"function", source.mutable_function()},
        {"file", source.mutable_line_file()},
        {"stdin", source.mutable_standard_input()},
        {"compile_commands", source.mutable_compile_commands()}};
    const std::map<std::string_view, Words*> lists = {{"sources", &sources},
                                                      {"flags", source.mutable_build_arguments()},
                                                      {"arguments", source.mutable_run_arguments()},
                                                      {"inputs", source.mutable_input_files()},
                                                      {"objects", source.mutable_objects()}};
    const int64_t number = node.value_exact<int64_t>().value_or(-1);
    const char* expected = nullptr;
    if (texts.contains(key)) {
      expected = Read(node, *texts.at(key));
    } else if (lists.contains(key)) {
      expected = Read(node, *lists.at(key));
    } else if (key == "call" || key == "line") {
      key == "call" ? source.set_call(number) : source.set_line(number);
      if (number < 1 || number > UINT32_MAX) expected = "a number from 1";
    } else if (key == "synthetic") {
      source.set_synthetic(node.value_or(false));
      if (!node.is_boolean()) expected = "true or false";
    } else if (key == "seed") {
      source.set_seed(number);
      if (number < 0) expected = "a number from 0";
    } else {
      return BadInput(
          "line {}: there is no key '{}'; there are name, sources, function, line, file, flags, "
          "arguments, "
          "inputs, stdin, call, synthetic, seed, compile_commands, objects, family and split",
          node.source().begin.line, key);
    }
    const std::string& split = kernel.split();
    if (key == "split" && split != "train" && split != "validation" && split != "test") {
      expected = "train, validation or test";
    }
    if (expected == nullptr) return absl::OkStatus();
    return BadInput("line {}: '{}' must be {}", node.source().begin.line, key, expected);
  }

  v1::Kernel kernel;
  Words sources;
};

// The command line's paths start from the client's directory, not the manifest's.
absl::StatusOr<Words> AbsoluteArguments(const v1::KernelSource& named, const ClientFiles& files) {
  ASSIGN_OR_RETURN(const auto parsed, ParseBuildArguments({named.build_arguments().begin(),
                                                           named.build_arguments().end()},
                                                          files.directory()));
  Words words(parsed.sources.begin(), parsed.sources.end());
  for (const auto* flags : {&parsed.compile, &parsed.link}) {
    for (const Flag& flag : *flags) {
      words.Add(flag.words.begin(), flag.words.end());
      if (!flag.path.empty()) words.Add(flag.path);
    }
  }
  return words;
}

// Its reason says what is wrong with it, if anything is.
v1::Kernel KernelFor(const toml::table& table, Entry entry, const Words& more_arguments) {
  const Words shared_sources = std::exchange(entry.sources, {});
  absl::Status status;
  for (const auto& [key, node] : table) status.Update(entry.Set(key.str(), node));
  entry.sources.MergeFrom(shared_sources);
  v1::KernelSource& source = *entry.kernel.mutable_source();
  if (entry.sources.empty()) {
    status.Update(BadInput("line {}: it has no sources", table.source().begin.line));
  } else {
    source.set_path(entry.sources[0]);
    source.mutable_build_arguments()->Add(entry.sources.begin() + 1, entry.sources.end());
  }
  source.mutable_build_arguments()->MergeFrom(more_arguments);
  if (entry.kernel.name().empty()) entry.kernel.set_name(KernelName(source));
  entry.kernel.set_reason(MessageOf(status));
  return entry.kernel;
}

absl::Status ListTable(const toml::table& table, Entry defaults, const Words& more_arguments,
                       v1::ListKernelsResponse& response) {
  const auto version = table["version"];
  if (version && version.value_exact<int64_t>() != kFormatVersion) {
    return BadInput("this simdgym reads only version {}", kFormatVersion);
  }
  for (const auto& [key, node] : table) {
    if (key == "version" || key == "kernel") continue;
    RETURN_IF_ERROR(defaults.Set(key.str(), node));
  }
  const toml::array* entries = table["kernel"].as_array();
  if (entries == nullptr || !entries->is_array_of_tables()) return BadInput("it has no [[kernel]]");
  std::set<std::string> names;
  for (const toml::node& node : *entries) {
    v1::Kernel kernel = KernelFor(*node.as_table(), defaults, more_arguments);
    if (kernel.reason().empty() && !names.insert(kernel.name()).second) {
      kernel.set_reason(
          fmt::format("line {}: another kernel has its name", node.source().begin.line));
    }
    *(kernel.reason().empty() ? response.add_kernels() : response.add_unusable()) = kernel;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ListManifest(const fs::path& path, const v1::KernelSource& named, ClientFiles& files,
                          v1::ListKernelsResponse& response) {
  const absl::StatusOr<const std::string*> text = files.Require(path);
  if (!text.ok() || !files.complete()) return text.status();
  if (!named.function().empty() || named.call() != 0 || !named.run_arguments().empty() ||
      !named.input_files().empty() || !named.compile_commands().empty() ||
      !named.objects().empty() || named.line() != 0 || !named.standard_input().empty()) {
    return BadInput("{} gives each kernel's function, call, arguments and files", path.string());
  }
  ASSIGN_OR_RETURN(const Words more_arguments, AbsoluteArguments(named, files));
  Entry defaults;
  defaults.kernel.mutable_source()->set_directory(files.Absolute(path).parent_path());
  defaults.kernel.mutable_source()->set_seed(named.seed());
  defaults.kernel.mutable_source()->set_synthetic(named.synthetic());
  defaults.kernel.mutable_source()->set_project_target(named.project_target());
  absl::Status status;
  try {
    status = ListTable(toml::parse(DecodeText(**text)), defaults, more_arguments, response);
  } catch (const toml::parse_error& error) {
    status = BadInput("line {}: {}", error.source().begin.line, error.description());
  }
  return status.ok() ? status : BadInput("{}: {}", path.string(), MessageOf(status));
}

}  // namespace simdgym
