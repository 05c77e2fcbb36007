#include "inputs/checked_code.h"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "inputs/checks.h"

namespace simdgym::inputs {

CheckedCode::~CheckedCode() = default;

absl::StatusOr<std::unique_ptr<CheckedCode>> CheckedCode::Compile(const FlatKernel& kernel,
                                                                  Backend& backend) {
  auto code = std::make_unique<CheckedCode>();
  InsertChecks(*kernel.function, backend, *code);
  // The first module stays, for its variables' types and initial values.
  llvm::ValueToValueMapTy copies;
  const auto alone =
      llvm::CloneModule(*kernel.function->getParent(), copies,
                        [&](const llvm::GlobalValue* value) { return value == kernel.function; });
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(alone->globals())) {
    if (variable.use_empty()) variable.eraseFromParent();
  }
  alone->setModuleInlineAsm("");
  const absl::StatusOr<std::string> object = backend.EmitObject(*alone, Backend::Effort::kQuick);
  if (!object.ok()) return Unusable("it cannot be checked: {}", MessageOf(object.status()));

  auto jit = llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create();
  if (!jit) return Fault("cannot start LLVM's JIT: {}", llvm::toString(jit.takeError()));
  code->jit_ = std::move(*jit);
  llvm::Error added = code->jit_->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(*object));
  if (added) return Fault("cannot load checked code: {}", llvm::toString(std::move(added)));
  auto entry = code->jit_->lookup(kernel.function->getName());
  if (!entry) return Unusable("it cannot be checked: {}", llvm::toString(entry.takeError()));
  code->entry_ = entry->toPtr<decltype(entry_)>();
  return code;
}

}  // namespace simdgym::inputs
