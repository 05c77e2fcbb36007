// Reads what a project links with what, where its build system has written that down: in
// build.ninja, or in the link.txt files of CMake's Makefiles.
#pragma once

#include "loaders/command_choice.h"

namespace simdgym {

/// Prefers those whose object goes into the program of `main`, directly or through a library.
/// Does nothing while `files` lacks what would tell.
void PreferLinked(Commands& commands, const CompileCommand& main, ClientFiles& files);

}  // namespace simdgym
