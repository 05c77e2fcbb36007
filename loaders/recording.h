// The input that LORE recorded for a codelet. docs/datasets.md describes the files.
#pragma once

#include <llvm/IR/Module.h>

#include <optional>
#include <string>

#include "loaders/client_files.h"
#include "simdgym/internal/worker.pb.h"

namespace simdgym {

/// "a.c_f_line7" for "a.c_f_line7_loop.c" and for its copies' names; empty for other files.
std::string LoreName(const std::filesystem::path& codelet);

/// Where a codelet's recorded files lie.
struct Recording {
  std::filesystem::path folder;
  /// The start of their names.
  std::string stem;
};

/// Also asks for all its files.
std::optional<Recording> FindRecording(const std::filesystem::path& codelet, ClientFiles& files);

/// Adds a `main` that restores the recorded input, and the files that it embeds. `module` is the
/// codelet's. kFailedPrecondition says which file is missing or damaged.
absl::Status AddRecordedMain(const Recording& recording, ClientFiles& files,
                             const llvm::Module& module, const std::string& prelude,
                             internal::Resolution& resolution);

}  // namespace simdgym
