#include "support/output_file.h"

#include <fstream>

namespace simdgym {

namespace fs = std::filesystem;

absl::Status CheckOutput(const fs::path& output, const FileKind& kind,
                         const std::vector<std::string>& inputs) {
  std::error_code ignored;
  if (fs::is_directory(output, ignored)) return BadInput("{} is a folder", output.string());
  if (!fs::is_regular_file(output, ignored)) return absl::OkStatus();
  for (const std::string& input : inputs) {
    if (!fs::equivalent(output, input, ignored)) continue;
    return BadInput("writing {} would overwrite {}, which this command reads; choose another file",
                    output.string(), input);
  }
  if (fs::is_empty(output, ignored)) return absl::OkStatus();
  for (const std::string& beginning : kind.beginnings) {
    std::string found(beginning.size(), '\0');
    std::ifstream(output, std::ios::binary).read(found.data(), std::ssize(found));
    if (found == beginning) return absl::OkStatus();
  }
  return BadInput("{} is not {}, and would be overwritten; choose another file", output.string(),
                  kind.name);
}

}  // namespace simdgym
