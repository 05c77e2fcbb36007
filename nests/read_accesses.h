// Reads what an expression reads and writes.
#pragma once

#include "nests/reading.h"

namespace simdgym::nests {

/// Adds the accesses of an expression whose value is a number.
void ReadAccesses(const clang::Expr& expression, Reading& reading, std::vector<Access>& accesses);

/// What a pointer points to, and what an lvalue names. The accesses are those of its subscripts.
std::optional<Place> ReadPointer(const clang::Expr& pointer, Reading& reading,
                                 std::vector<Access>& accesses);
std::optional<Place> ReadPlace(const clang::Expr& lvalue, Reading& reading,
                               std::vector<Access>& accesses);

/// The position among the nest's arrays of a variable whose address is never taken.
int LocalFor(const clang::VarDecl& variable, Reading& reading);

}  // namespace simdgym::nests
