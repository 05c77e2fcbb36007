// The front end's action that generates IR, and finds a kernel and its loops on the way.
#pragma once

#include "compiler/frontend.h"

namespace clang {
class FrontendAction;
}  // namespace clang

namespace simdgym {

struct KernelRequest {
  /// Names the kernel. Without it, only IR is generated.
  const v1::Bundle* bundle = nullptr;
  const internal::Layout* earlier = nullptr;
  /// If set, it sees the bundle's function or else every function, and no IR is generated.
  Frontend::Inspector inspect = nullptr;
};

/// It sets `result`, unless the source has errors. Its arguments must outlive it.
std::unique_ptr<clang::FrontendAction> KernelAction(llvm::LLVMContext& context,
                                                    const KernelRequest& request,
                                                    absl::StatusOr<ParsedKernel>& result);

}  // namespace simdgym
