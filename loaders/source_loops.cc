#include "loaders/source_loops.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>

#include "compiler/bundle_file_system.h"
#include "compiler/frontend.h"
#include "compiler/nest_marker.h"
#include "loaders/upload.h"
#include "nests/find_nests.h"
#include "support/text.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

class LoopLister {
 public:
  LoopLister(const v1::ListKernelsRequest& request, fs::path root, const BundleFileSystem& files,
             v1::ListKernelsResponse& response)
      : root_(std::move(root)), files_(files), response_(response) {
    for (const v1::ListKernelsRequest::Line& line : request.lines())
      wanted_[line.file()].insert(line.line());
  }

  void Visit(const clang::Stmt* statement, const clang::FunctionDecl& function) {
    // A lambda's body is a function of its own.
    if (statement == nullptr || llvm::isa<clang::LambdaExpr>(statement)) return;
    if (IsLoop(*statement, function.getASTContext())) Add(*statement, function);
    if (const auto* captured = llvm::dyn_cast<clang::CapturedStmt>(statement))
      Visit(captured->getCapturedStmt(), function);
    for (const clang::Stmt* child : statement->children()) Visit(child, function);
  }

 private:
  void Add(const clang::Stmt& statement, const clang::FunctionDecl& function) {
    const clang::SourceManager& sources = function.getASTContext().getSourceManager();
    const clang::CharSourceRange range = sources.getExpansionRange(statement.getSourceRange());
    v1::SourceLoop loop;
    loop.set_file((root_ / files_.NameInBundle(sources.getFilename(range.getBegin()).str()))
                      .lexically_normal());
    loop.set_line(sources.getExpansionLineNumber(range.getBegin()));
    loop.set_last_line(sources.getExpansionLineNumber(range.getEnd()));
    const std::set<uint32_t>& lines = wanted_[loop.file()];
    // A line names the outermost loop on it.
    if (lines.lower_bound(loop.line()) == lines.upper_bound(loop.last_line()) ||
        !seen_.emplace(loop.file(), loop.line()).second)
      return;
    const clang::FunctionDecl* pattern = function.getTemplateInstantiationPattern();
    loop.set_function(
        DecodeText((pattern != nullptr ? *pattern : function).getQualifiedNameAsString()));
    loop.set_in_template(function.isTemplateInstantiation());
    loop.set_reason(nests::WhyNotTransformable(function, sources.getFileOffset(range.getBegin())));
    *response_.add_loops() = loop;
  }

  const fs::path root_;
  const BundleFileSystem& files_;
  v1::ListKernelsResponse& response_;
  std::map<std::string, std::set<uint32_t>> wanted_;
  std::set<std::pair<std::string, uint32_t>> seen_;
};

}  // namespace

absl::StatusOr<v1::ListKernelsResponse> ListLoopsAround(const v1::ListKernelsRequest& request,
                                                        bool trusted) {
  v1::KernelSource named = request.source();
  named.set_compile_only(true);
  ClientFiles files(named.directory(), request.sent());
  internal::Resolution resolution;
  RETURN_IF_ERROR(ResolveSources(named, trusted, files, resolution));
  v1::ListKernelsResponse response;
  response.mutable_needed_files()->Add(files.needed().begin(), files.needed().end());
  if (!files.complete()) return response;
  Frontend frontend(resolution.bundle(), {});
  LoopLister lister(request, resolution.root(), frontend.files(), response);
  RETURN_IF_ERROR(frontend.InspectAll(
      [&](const clang::FunctionDecl& function) { lister.Visit(function.getBody(), function); }));
  return response;
}

}  // namespace simdgym
