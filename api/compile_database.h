// The format of a compile_commands.json, which the server and the gate both read.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/errors.h"

namespace simdgym {

struct DatabaseEntry {
  std::filesystem::path directory;
  /// Both as the entry spells them. The second may be empty.
  std::filesystem::path file;
  std::filesystem::path output;
  /// From the compiler on, with its response files expanded. One that cannot be read stays.
  std::vector<std::string> words;
};

using FileReader = std::function<std::optional<std::string>(const std::filesystem::path&)>;

/// `bytes` are the content of `file`. Keys that the format does not have are passed over.
absl::StatusOr<std::vector<DatabaseEntry>> ParseCompileDatabase(const std::filesystem::path& file,
                                                                const std::string& bytes,
                                                                const FileReader& read);

/// Splits at blanks, with a POSIX shell's quotes and backslashes. Nothing is expanded.
std::vector<std::string> SplitShellWords(std::string_view text);

}  // namespace simdgym
