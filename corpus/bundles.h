// What all loaders do to a bundle. Needs no LLVM.
#pragma once

#include <string>

#include "simdgym/v1/kernel.pb.h"

namespace simdgym {

/// Makes a program of a bundle whose first source is a codelet, by adding a `main` that calls
/// `init`, if there is one, and then `loop`.
void AddCodeletMain(v1::Bundle& bundle);

/// Puts the files in order and returns the kernel's id. Ids are stored, so this must not change.
std::string SealBundle(v1::Bundle& bundle);

}  // namespace simdgym
