// All that differs between the LLVM versions that simdgym builds against. Most are templates, so
// that a file which needs none of Clang's headers does not get them from here.
#pragma once

#include <llvm/ADT/IntrusiveRefCntPtr.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/TargetParser/Triple.h>

#include <memory>
#include <string>

#if LLVM_VERSION_MAJOR >= 22
#define SIMDGYM_CREATE_INVOCATION_HEADER <clang/Driver/CreateInvocationFromArgs.h>
#else
#define SIMDGYM_CREATE_INVOCATION_HEADER <clang/Frontend/Utils.h>
#endif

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

}  // namespace simdgym::llvm_versions
