// Links a variant's object file, with JITLink, for a slot in its program.
#pragma once

#include <llvm/ADT/StringMap.h>

#include <filesystem>
#include <string>

#include "simdgym/internal/worker.pb.h"
#include "support/errors.h"
#include "support/harness_abi.h"

namespace simdgym {

/// An image is relative to the program's load address, so it fits every process of that program,
/// and the program itself needs no LLVM.
class ImageLinker {
 public:
  static absl::StatusOr<ImageLinker> ForProgram(const std::filesystem::path& program);

  /// See runner/harness/protocol.h for the result.
  absl::StatusOr<std::string> Link(const std::string& object, const std::string& entry,
                                   abi::Slot slot) const;

  const std::vector<internal::Program::Variable>& variables() const { return variables_; }

 private:
  ImageLinker() = default;

  llvm::StringMap<uint64_t> addresses_;
  std::vector<internal::Program::Variable> variables_;
};

}  // namespace simdgym
