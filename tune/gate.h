// The one check that stands before every patch. It asks each of the user's compile commands that
// reads the patched file, and says no where it cannot tell. docs/tune.md describes it.
#pragma once

#include <functional>
#include <optional>

#include "tune/float_order.h"
#include "tune/user_build.h"

namespace simdgym::tune {

class Gate {
 public:
  /// Finds the commands that read the file, and compiles it as it is. kFailedPrecondition means
  /// that no patch can be checked, and its message says what would help. `build` outlives the gate.
  static absl::StatusOr<Gate> Open(UserBuild& build);

  /// Why the file must not get `text`; empty if it may. If that has new loops, `without_nests` is
  /// the file with nothing in their place.
  absl::StatusOr<std::string> ObjectionTo(const std::string& text,
                                          const std::optional<std::string>& without_nests = {});

  /// Whether `text` may give other float results in any program.
  bool MayReorderFloats(const std::string& text);

  /// Of changes 0 to `count` - 1, keeps those that pass together, and returns the objection to each
  /// of the others. `text_with` gives the file with some of them.
  using TextWith = std::function<absl::StatusOr<std::string>(const std::vector<size_t>&)>;
  absl::StatusOr<std::map<size_t, std::string>> Sift(size_t count, const TextWith& text_with);

 private:
  /// What a command makes of one text.
  struct Findings {
    std::string error;
    std::multiset<std::string> warnings;
    /// Only in strict mode, and only clang follows hints.
    FloatOrder floats;
  };

  struct Reader {
    CompileCommand command;
    Findings original;
    Assemblies assemblies = {};
  };

  explicit Gate(UserBuild& build) : build_(&build) {}

  absl::Status FindReaders();
  absl::StatusOr<Findings> Examine(const CompileCommand& command, const std::string& text);
  absl::StatusOr<std::string> ObjectionOf(Reader& reader, const std::string& text,
                                          const std::optional<std::string>& without_nests);

  UserBuild* build_;
  std::vector<Reader> readers_;
  std::map<std::pair<std::string, std::optional<std::string>>, std::string> objections_;
};

}  // namespace simdgym::tune
