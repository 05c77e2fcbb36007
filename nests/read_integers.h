// Reads bounds, subscripts and conditions as polynomials in the counters and the parameters.
#pragma once

#include "nests/reading.h"

namespace simdgym::nests {

/// Whether the expression has the same value throughout the nest, unless the nest writes to memory
/// that it reads.
bool IsInvariant(const clang::Expr& expression, const Reading& reading);

/// Records the memory that an invariant expression reads, which the nest must then leave alone.
void NoteInvariant(const clang::Expr& expression, Reading& reading);

/// The position among the nest's arrays of a variable, a pointer's elements or a container's.
int ArrayFor(const clang::Expr& expression, Array::Kind kind, Reading& reading);

/// Records that the nest reads or writes a value of this type there.
void NoteValueType(clang::QualType type, Array& array);

std::string ExtentParameter(const std::string& row, Reading& reading);

/// Records the ranges within which C's arithmetic agrees with the result.
std::optional<Polynomial> ReadPolynomial(const clang::Expr& expression, Reading& reading);

/// Records that a value of this type must not wrap.
void NoteRange(const Polynomial& value, clang::QualType type, Reading& reading);

/// A comparison of affine values, or several that !, && and || join.
std::optional<std::string> ReadCondition(const clang::Expr& expression, Reading& reading);

}  // namespace simdgym::nests
