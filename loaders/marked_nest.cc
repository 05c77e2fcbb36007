#include "loaders/marked_nest.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/Builtins.h>
#include <llvm/Support/Regex.h>

#include "compiler/bundle_file_system.h"
#include "compiler/frontend.h"
#include "nests/source_text.h"

namespace simdgym {
namespace {

bool MayDoIo(const clang::Stmt& statement, llvm::DenseSet<const clang::FunctionDecl*>& seen) {
  const auto* call = llvm::dyn_cast<clang::CallExpr>(&statement);
  const clang::FunctionDecl* callee = call == nullptr ? nullptr : call->getDirectCallee();
  if (callee == nullptr || !seen.insert(callee).second) return false;
  if (callee->hasBody()) {
    return nests::AnyWithin(callee->getBody(),
                            [&](const clang::Stmt& part) { return MayDoIo(part, seen); });
  }
  const unsigned id = callee->getBuiltinID();
  const clang::Builtin::Context& builtins = callee->getASTContext().BuiltinInfo;
  const bool only_computes = id != 0 && (builtins.isConst(id) || builtins.isPure(id) ||
                                         builtins.isConstWithoutErrnoAndExceptions(id));
  return !only_computes && !callee->isNoReturn() && callee->getMemoryFunctionKind() == 0 &&
         id != clang::Builtin::BImalloc && id != clang::Builtin::BIcalloc;
}

// Its line is 0 if there is none.
v1::Bundle::Nest MarkedLines(const clang::FunctionDecl& function, const nests::SourceText& source) {
  static const llvm::Regex pragma("^[ \t]*#[ \t]*pragma[ \t]+(end)?scop");
  llvm::SmallVector<llvm::StringRef> lines;
  source.text().split(lines, '\n');
  v1::Bundle::Nest nest;
  const int last = std::min(source.LineOf(function.getEndLoc()), static_cast<int>(lines.size()));
  for (int line = source.LineOf(function.getBeginLoc()); line <= last; ++line) {
    llvm::SmallVector<llvm::StringRef> parts;
    if (!pragma.match(lines[line - 1], &parts)) continue;
    if (parts[1].empty()) {
      nest.set_line(line + 1);
    } else if (nest.line() > 0) {
      nest.set_last_line(line);
      return nest;
    }
  }
  return {};
}

}  // namespace

void TakeMarkedNest(internal::Resolution& resolution) {
  v1::Bundle& bundle = *resolution.mutable_bundle();
  const auto has_mark = [](const v1::File& file) {
    return llvm::StringRef(file.content()).contains("endscop");
  };
  if (bundle.has_nest() || bundle.function().empty() || llvm::none_of(bundle.files(), has_mark))
    return;
  Frontend frontend(bundle, {});
  std::optional<v1::Bundle::Nest> taken;
  const auto look = [&](const clang::FunctionDecl& function) {
    const nests::SourceText source(function);
    v1::Bundle::Nest nest = MarkedLines(function, source);
    llvm::DenseSet<const clang::FunctionDecl*> seen;
    const auto is_io_outside = [&](const clang::Stmt& part) {
      const auto line = static_cast<uint32_t>(source.LineOf(part.getBeginLoc()));
      return (line < nest.line() || line > nest.last_line()) && MayDoIo(part, seen);
    };
    if (nest.line() == 0 || !nests::AnyWithin(function.getBody(), is_io_outside)) return;
    const clang::SourceManager& sources = function.getASTContext().getSourceManager();
    nest.set_file(frontend.files().NameInBundle(
        sources.getFilename(sources.getExpansionLoc(function.getLocation())).str()));
    taken = nest;
  };
  frontend.InspectKernel(look).IgnoreError();  // It shows again when the kernel is compiled.
  if (!taken) return;
  *bundle.mutable_nest() = *taken;
  resolution.add_notes(fmt::format(
      "the kernel is the nest that #pragma scop marks at line {}, since '{}' may do I/O around it",
      taken->line(), bundle.function()));
}

}  // namespace simdgym
