// Outlines a source as clang's preprocessor leaves it.
#pragma once

#include <optional>

#include "compiler/frontend.h"
#include "loaders/build.h"
#include "loaders/outline.h"

namespace simdgym {

/// The system's headers are not read: they would take most of the time, and hardly ever decide what
/// a source defines. The client's are asked for, so an outline is final only once `files` is
/// complete.
class Outliner {
 public:
  explicit Outliner(ClientFiles& files) : files_(files) {}
  Outliner(const Outliner&) = delete;
  Outliner& operator=(const Outliner&) = delete;
  ~Outliner();

  /// `source` is absolute, and `text` is its content.
  Outline OutlineOf(const std::filesystem::path& source, const std::string& text,
                    const std::vector<Flag>& flags);

 private:
  bool MayChangeFunctions(const std::filesystem::path& file, const Outline& outline,
                          const std::vector<Flag>& flags, std::set<std::filesystem::path>& seen);

  ClientFiles& files_;
  std::map<std::filesystem::path, Outline> headers_;
  v1::Bundle in_place_;
  std::optional<Frontend> frontend_;
};

/// The files that an `#include` of `name` in `file` may mean.
std::vector<std::filesystem::path> PlacesOfInclude(const std::string& name,
                                                   const std::filesystem::path& file,
                                                   const std::vector<Flag>& flags);

}  // namespace simdgym
