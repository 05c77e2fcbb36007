// Clang's driver and front end, reading from a bundle. Callers need none of clang's headers.
#pragma once

#include <llvm/ADT/IntrusiveRefCntPtr.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <functional>
#include <map>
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
  /// By the paths of the loops' sites.
  std::map<std::string, std::string> other_texts;
  /// If the kernel is a nest, these say where it lay.
  std::string holder_symbol;
  internal::Layout layout;
  internal::Definition definition;
};

struct FrontendOptions {
  /// Instructions get their lines and columns.
  bool tracks_lines = false;
  /// If set, every source starts with immintrin.h, but without its mm_malloc.h. That header takes
  /// longer to parse than most kernels take to compile, so it is precompiled, in this folder.
  std::string intrinsics_directory = {};
};

/// A source that does not compile gives kInvalidArgument with clang's diagnostics.
/// The bundle must outlive this object.
class Frontend {
 public:
  Frontend(const v1::Bundle& bundle, const v1::CompileSettings& settings,
           FrontendOptions options = {});
  Frontend(const Frontend&) = delete;
  Frontend& operator=(const Frontend&) = delete;
  ~Frontend();

  BundleFileSystem& files() { return *files_; }

  /// Preprocesses every source, so that files() learns what is missing. Only bad flags fail.
  absl::Status ScanIncludes();

  absl::StatusOr<ParsedSource> Parse(const std::string& source, llvm::LLVMContext& context);

  /// Parses the first source, and finds the kernel and its loops in it. Among those are all the
  /// outer loops, or with an `earlier` layout only its own.
  absl::StatusOr<ParsedKernel> ParseKernel(llvm::LLVMContext& context,
                                           const internal::Layout* earlier = nullptr);

  /// Parses the first source, and shows `inspect` the syntax tree of the bundle's function; or with
  /// `InspectAll`, of each function that it defines outside the system's headers.
  using Inspector = std::function<void(const clang::FunctionDecl&)>;
  absl::Status InspectKernel(const Inspector& inspect);
  absl::Status InspectAll(const Inspector& inspect);

  /// The words and signs of a source, and of the sources that it includes, after preprocessing.
  /// `#pragma scop` is one of them. Only bad flags fail.
  absl::StatusOr<std::vector<std::string>> Tokens(const std::string& source);

  /// The linker's command line for the bundle's program. `arguments` are for clang's driver.
  absl::StatusOr<std::vector<std::string>> LinkCommand(const std::vector<std::string>& arguments);

 private:
  class Compilation;

  absl::Status PrecompileIntrinsics();

  const v1::Bundle& bundle_;
  const v1::CompileSettings settings_;
  const FrontendOptions options_;
  // What files_ shows as the precompiled header.
  std::shared_ptr<const std::string> intrinsics_;
  llvm::IntrusiveRefCntPtr<BundleFileSystem> files_;
};

}  // namespace simdgym
