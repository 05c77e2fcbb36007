// Which of clang's flags a client may use. Whatever is not listed here is refused.
#pragma once

#include <llvm/Option/Arg.h>

#include "support/llvm_versions.h"
#include SIMDGYM_OPTIONS_HEADER

namespace simdgym {

namespace opt = SIMDGYM_OPTIONS_OWNER::options;

enum class Permission : uint8_t {
  kAnyone,
  /// It names a file or folder of the machine that compiles.
  kOwnUser,
  kNobody,
};

/// An id may be a group's.
bool IsAnyOf(const llvm::opt::Arg& flag, std::initializer_list<opt::ID> ids);

/// For a flag that would be passed on as it is.
Permission PermissionFor(const llvm::opt::Arg& flag);

}  // namespace simdgym
