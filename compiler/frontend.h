// Clang's driver and front end, reading from a bundle. Callers need none of clang's headers.
#pragma once

#include <llvm/ADT/IntrusiveRefCntPtr.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "simdgym/internal/worker.pb.h"
#include "support/errors.h"

namespace clang {
class FunctionDecl;
}  // namespace clang

namespace simdgym {

class BundleFileSystem;

struct ParsedSource {
  std::unique_ptr<llvm::Module> module;
  internal::BackendOptions backend;
};

struct FoundLoop {
  v1::Loop loop;
  internal::LoopSite site;
  /// See loop_tags.h.
  std::vector<int> tags;
};

struct ParsedKernel {
  ParsedSource source;
  /// The names in the module of the function and of the bundle's entry points.
  std::string symbol;
  std::vector<std::string> entry_symbols;
  /// The file that defines the function.
  std::string path;
  std::string text;
  std::vector<FoundLoop> loops;
  v1::SyntaxTree syntax_tree;
};

/// A source that does not compile gives kInvalidArgument with clang's diagnostics.
/// The bundle must outlive this object.
class Frontend {
 public:
  Frontend(const v1::Bundle& bundle, const v1::CompileSettings& settings);
  Frontend(const Frontend&) = delete;
  Frontend& operator=(const Frontend&) = delete;
  ~Frontend();

  BundleFileSystem& files() { return *files_; }

  /// Preprocesses every source, so that files() learns what is missing. Only bad flags fail.
  absl::Status ScanIncludes();

  absl::StatusOr<ParsedSource> Parse(const std::string& source, llvm::LLVMContext& context);

  /// Parses the first source, and finds the function and its loops in it.
  absl::StatusOr<ParsedKernel> ParseKernel(llvm::LLVMContext& context);

  /// Parses the first source, and shows the function's syntax tree to `inspect`.
  using Inspector = std::function<void(const clang::FunctionDecl&)>;
  absl::Status InspectKernel(const Inspector& inspect);

  /// The linker's command line for the bundle's program. `arguments` are for clang's driver.
  absl::StatusOr<std::vector<std::string>> LinkCommand(const std::vector<std::string>& arguments);

 private:
  class Compilation;

  const v1::Bundle& bundle_;
  const v1::CompileSettings settings_;
  llvm::IntrusiveRefCntPtr<BundleFileSystem> files_;
};

}  // namespace simdgym
