// All that differs between the LLVM versions that simdgym builds against. Most are templates, so
// that a file which needs none of Clang's headers does not get them from here.
#pragma once

#include <llvm/ADT/IntrusiveRefCntPtr.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Instruction.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/TargetParser/Triple.h>

#include <memory>
#include <string>

#if LLVM_VERSION_MAJOR < 20
#include <llvm/Analysis/VectorUtils.h>
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): these are names, not expressions.
#if LLVM_VERSION_MAJOR >= 22
#define SIMDGYM_CREATE_INVOCATION_HEADER <clang/Driver/CreateInvocationFromArgs.h>
#define SIMDGYM_OPTIONS_HEADER <clang/Options/Options.h>
#define SIMDGYM_OPTIONS_OWNER clang
#else
#define SIMDGYM_CREATE_INVOCATION_HEADER <clang/Frontend/Utils.h>
#define SIMDGYM_OPTIONS_HEADER <clang/Driver/Options.h>
#define SIMDGYM_OPTIONS_OWNER clang::driver
#endif
// NOLINTEND(bugprone-macro-parentheses)

namespace simdgym::llvm_versions {

/// A triple, as the target registry takes it.
inline auto TripleArgument(const std::string& triple) {
#if LLVM_VERSION_MAJOR >= 21
  return llvm::Triple(triple);
#else
  return triple;
#endif
}

/// Owns clang::DiagnosticOptions, and gives them as the diagnostics' constructors take them.
template <typename Options>
class OptionsOwner {
 public:
#if LLVM_VERSION_MAJOR >= 21
  Options& get() { return options_; }
  Options& argument() { return options_; }

 private:
  Options options_;
#else
  Options& get() { return *options_; }
  Options* argument() { return options_.get(); }

 private:
  llvm::IntrusiveRefCntPtr<Options> options_ = llvm::makeIntrusiveRefCnt<Options>();
#endif
};

/// A clang::CompilerInstance that reads `files` and reports to `consumer`.
template <typename Compiler>
std::unique_ptr<Compiler> CreateCompiler(auto invocation, const auto& files, auto& consumer) {
#if LLVM_VERSION_MAJOR >= 22
  auto compiler = std::make_unique<Compiler>(std::move(invocation));
  compiler->setVirtualFileSystem(files);
  compiler->createDiagnostics(&consumer, /*ShouldOwnClient=*/false);
#else
  auto compiler = std::make_unique<Compiler>();
  compiler->setInvocation(std::move(invocation));
#if LLVM_VERSION_MAJOR >= 20
  compiler->createDiagnostics(*files, &consumer, /*ShouldOwnClient=*/false);
#else
  compiler->createDiagnostics(&consumer, /*ShouldOwnClient=*/false);
#endif
  compiler->createFileManager(files);
#endif
  return compiler;
}

/// A clang::CodeGenerator, which the caller owns.
auto* CreateCodeGenerator(auto& compiler, llvm::StringRef file, auto& context) {
#if LLVM_VERSION_MAJOR >= 22
  return CreateLLVMCodeGen(compiler, file, context).release();
#else
  return CreateLLVMCodeGen(compiler.getDiagnostics(), file, &compiler.getVirtualFileSystem(),
                           compiler.getHeaderSearchOpts(), compiler.getPreprocessorOpts(),
                           compiler.getCodeGenOpts(), context);
#endif
}

/// Notes which of the newer loop passes clang::CodeGenOptions asks for.
void NoteLoopPasses([[maybe_unused]] const auto& codegen, [[maybe_unused]] auto& options) {
#if LLVM_VERSION_MAJOR >= 21
  options.set_interchange(codegen.InterchangeLoops);
#endif
#if LLVM_VERSION_MAJOR >= 22
  options.set_fuse_loops(codegen.FuseLoops);
#endif
}

/// Passes those on to llvm::PipelineTuningOptions.
void EnableLoopPasses([[maybe_unused]] const auto& options, [[maybe_unused]] auto& tuning) {
#if LLVM_VERSION_MAJOR >= 21
  tuning.LoopInterchange = options.interchange();
#endif
#if LLVM_VERSION_MAJOR >= 22
  tuning.LoopFusion = options.fuse_loops();
#endif
}

/// Tells llvm::TargetOptions of a llvm::driver::VectorLibrary.
void SetVectorLibrary([[maybe_unused]] auto library, [[maybe_unused]] auto& target_options) {
#if LLVM_VERSION_MAJOR >= 22
  target_options.VecLib = convertDriverVectorLibraryToVectorLibrary(library);
#endif
}

/// The text of a JITLink symbol's name.
llvm::StringRef TextOf(const auto& name) {
#if LLVM_VERSION_MAJOR >= 20
  return *name;
#else
  return name;
#endif
}

/// Calls `create`, which passes its arguments on to jitlink::createLinkGraphFromObject.
auto CreateLinkGraph(const auto& create, auto object, [[maybe_unused]] const auto& names) {
#if LLVM_VERSION_MAJOR >= 20
  return create(object, names);
#else
  return create(object);
#endif
}

/// The llvm::Attribute that says what becomes of a pointer argument.
template <typename Attribute>
constexpr auto CaptureAttribute() {
#if LLVM_VERSION_MAJOR >= 21
  return Attribute::Captures;
#else
  return Attribute::NoCapture;
#endif
}

/// The number in a valid llvm::InstructionCost.
auto ValueOf(const auto& cost) {
#if LLVM_VERSION_MAJOR >= 21
  return cost.getValue();
#else
  return *cost.getValue();
#endif
}

/// Whether an intrinsic's argument stays scalar in its vector form.
bool TakesScalar(const auto& call, unsigned argument, [[maybe_unused]] const auto& target) {
#if LLVM_VERSION_MAJOR >= 20
  return isVectorIntrinsicWithScalarOpAtArg(call.getIntrinsicID(), argument, &target);
#else
  return llvm::isVectorIntrinsicWithScalarOpAtArg(call.getIntrinsicID(), argument);
#endif
}

// The throughput costs that a llvm::TargetTransformInfo gives. `access` is a load or a store.

auto ShuffleCost(const auto& target, auto kind, auto* type) {
#if LLVM_VERSION_MAJOR >= 21
  return target.getShuffleCost(kind, type, type);
#else
  return target.getShuffleCost(kind, type);
#endif
}

auto MaskedCost(const auto& target, auto& access, auto* type) {
  const auto alignment = getLoadStoreAlignment(&access);
  const unsigned space = getLoadStoreAddressSpace(&access);
#if LLVM_VERSION_MAJOR >= 22
  const auto id = access.getOpcode() == llvm::Instruction::Load ? llvm::Intrinsic::masked_load
                                                                : llvm::Intrinsic::masked_store;
  return target.getMemIntrinsicInstrCost({id, type, alignment, space}, target.TCK_RecipThroughput);
#else
  return target.getMaskedMemoryOpCost(access.getOpcode(), type, alignment, space);
#endif
}

auto GatherOrScatterCost(const auto& target, auto& access, auto* type, bool masked) {
  const auto alignment = getLoadStoreAlignment(&access);
  const auto* pointer = getLoadStorePointerOperand(&access);
#if LLVM_VERSION_MAJOR >= 22
  const auto id = access.getOpcode() == llvm::Instruction::Load ? llvm::Intrinsic::masked_gather
                                                                : llvm::Intrinsic::masked_scatter;
  return target.getMemIntrinsicInstrCost({id, type, pointer, masked, alignment, &access},
                                         target.TCK_RecipThroughput);
#else
  return target.getGatherScatterOpCost(access.getOpcode(), type, pointer, masked, alignment,
                                       target.TCK_RecipThroughput, &access);
#endif
}

}  // namespace simdgym::llvm_versions
