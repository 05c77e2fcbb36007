// Finds the loop nests of a function, and of what it calls in the same file.
#pragma once

#include "nests/model.h"

namespace clang {
class FunctionDecl;
}  // namespace clang

namespace simdgym::nests {

/// In the order of the text. The loops inside a nest that cannot be transformed follow it, as nests
/// of their own.
FileNests FindNests(const clang::FunctionDecl& function);

}  // namespace simdgym::nests
