// What all loaders do to a bundle. Needs no LLVM.
#pragma once

#include <string>

#include "simdgym/v1/kernel.pb.h"

namespace simdgym {

/// Makes a program of a bundle whose first source is a codelet, by adding a `main` that calls
/// `init`, if there is one, and then `loop`.
void AddCodeletMain(v1::Bundle& bundle);

/// The program of a codelet that includes only system headers.
v1::Bundle CodeletBundle(const std::string& file_name, const std::string& source);

/// The file's stem, and the function if one is named.
std::string KernelName(const v1::KernelSource& source);

/// Puts the files in order and returns the kernel's id. Ids are stored, so this must not change.
std::string SealBundle(v1::Bundle& bundle);

}  // namespace simdgym
