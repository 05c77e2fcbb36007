#include "env/scratch.h"

namespace simdgym {

absl::StatusOr<std::filesystem::path> Scratch::Root() {
  const std::scoped_lock lock(mutex_);
  RETURN_IF_ERROR(Restore());
  return root_->path();
}

absl::StatusOr<ScratchDirectory> Scratch::CreateChild() {
  const std::scoped_lock lock(mutex_);
  RETURN_IF_ERROR(Restore());
  return root_->CreateChild();
}

absl::Status Scratch::Restore() {
  if (root_ && root_->Exists()) return absl::OkStatus();
  std::error_code ignored;  // Create reports it.
  if (!parent_.empty()) std::filesystem::create_directories(parent_, ignored);
  ASSIGN_OR_RETURN(ScratchDirectory root, ScratchDirectory::Create(parent_));
  parent_ = root.path().parent_path();
  root_.emplace(std::move(root));
  return absl::OkStatus();
}

}  // namespace simdgym
