// Compiles a kernel's function under a set of decisions.
#pragma once

#include <llvm/ADT/StringSet.h>

#include <string>

#include "compiler/hinted_unit.h"
#include "compiler/pragma_text.h"

namespace simdgym {

struct CompiledVariant {
  /// The function and its callees. All the program's variables are undefined symbols in it.
  std::string object;
  internal::VariantReport report;
};

/// The code equals what `clang -O3` gives for the changed source, with the function
/// external and noinline. No changes give the baseline.
absl::StatusOr<CompiledVariant> CompileVariant(const internal::Unit& unit, const Changes& changes);

/// The last step of that, for an optimized module. `start_ms` is what ThreadCpuMs gave before.
absl::StatusOr<CompiledVariant> EmitVariant(const OpenUnit& open, internal::VariantReport report,
                                            double start_ms,
                                            const Backend::CodeInspector& inspect = nullptr);
double ThreadCpuMs();

struct VariantTexts {
  std::string assembly;
  std::vector<std::string> remarks;
};

/// Compiles as CompileVariant does, for someone to read.
absl::StatusOr<VariantTexts> DescribeVariant(const internal::Unit& unit, const Changes& changes,
                                             bool with_assembly);

/// What the vectorizer would do, at a fraction of the cost: the report has no code id. `inspect`,
/// unless null, sees each function just before that.
absl::StatusOr<internal::VariantReport> PredictVariant(const internal::Unit& unit,
                                                       const LoopFactors& factors,
                                                       const Backend::Inspector& inspect);

/// Makes the named variables, and the addresses of functions, refer to the linked program's.
/// Call it after optimizing: the optimizer treats a declaration more cautiously.
void BindToProgram(llvm::Module& module, const llvm::StringSet<>& variables);

}  // namespace simdgym
