// Tells which of a project's compile commands belong to one program. The commands do not say what
// is linked with what, but the paths of their objects and sources often do.
#pragma once

#include <functional>

#include "loaders/compile_commands.h"

namespace simdgym {

using Commands = std::vector<const CompileCommand*>;

/// Whether the two objects seem to go into one library or program.
bool HaveOneTarget(const CompileCommand& a, const CompileCommand& b);

/// Whether that is sure for this command, since its build system gives each target a folder.
bool NamesItsTarget(const CompileCommand& command);

/// Keeps the commands that pass the test, unless none does.
void Prefer(Commands& commands, const std::function<bool(const CompileCommand&)>& test);

/// Prefers those whose object's path holds one of the texts, for each text in turn.
void PreferObjects(Commands& commands,
                   const google::protobuf::RepeatedPtrField<std::string>& texts);

/// The one of `candidates`, which is not empty, that goes with the program's `main` and with the
/// `user` of what they define. Either may be null. If there is no telling, the result is Ambiguous.
absl::StatusOr<const CompileCommand*> ChooseCommand(Commands candidates, const CompileCommand* main,
                                                    const CompileCommand* user,
                                                    const std::string& what);

/// Says how to choose. `what` completes "the project has ... more than once".
absl::Status Ambiguous(const Commands& candidates, const std::string& what);

}  // namespace simdgym
