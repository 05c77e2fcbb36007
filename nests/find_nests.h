// Finds the loop nests of a function, and of what it calls in the same file.
#pragma once

#include "nests/model.h"

namespace clang {
class FunctionDecl;
}  // namespace clang

namespace simdgym::nests {

/// In the order of the text. The loops inside a nest that cannot be transformed follow it, as nests
/// of their own.
/// Of the function itself, only the statements count that start from byte `begin` to before `end`.
FileNests FindNests(const clang::FunctionDecl& function, size_t begin = 0, size_t end = SIZE_MAX);

/// Why the loop that starts at that byte cannot be transformed, as a nest of its own. Empty if it
/// can.
std::string WhyNotTransformable(const clang::FunctionDecl& function, size_t begin);

}  // namespace simdgym::nests
