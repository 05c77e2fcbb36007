#include "client/manifest_paths.h"

#include <absl/strings/match.h>
#include <toml++/toml.h>

#include "api/bundle_rules.h"
#include "support/files.h"
#include "support/text.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

void AddTexts(const toml::node& node, std::vector<std::string>& words) {
  if (node.is_string()) words.push_back(**node.as_string());
  if (!node.is_array()) return;
  for (const toml::node& item : *node.as_array()) AddTexts(item, words);
}

void AddPaths(const toml::table& table, std::vector<std::string>& words) {
  for (const char* key : {"sources", "flags", "inputs", "stdin", "compile_commands"}) {
    if (const toml::node* node = table.get(key)) AddTexts(*node, words);
  }
  if (!table["kernel"].is_array_of_tables()) return;
  for (const toml::node& kernel : *table["kernel"].as_array()) AddPaths(*kernel.as_table(), words);
}

}  // namespace

fs::path ManifestOf(const fs::path& dataset) {
  std::error_code ignored;
  if (absl::EqualsIgnoreCase(dataset.extension().native(), ".toml")) return dataset;
  return fs::exists(dataset / kManifestName, ignored) ? dataset / kManifestName : fs::path();
}

std::vector<std::string> PathsInManifest(const fs::path& manifest) {
  std::vector<std::string> words;
  try {
    AddPaths(toml::parse(DecodeText(ReadFile(manifest).value_or(""))), words);
  } catch (const toml::parse_error&) {
    return {};  // The server says what is wrong with it.
  }
  return words;
}

}  // namespace simdgym
