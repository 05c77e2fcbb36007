// Gives the code of a stripped program its names back, by finding its objects' functions in it.
#pragma once

#include <map>

#include "profile/debug_info.h"

namespace simdgym::profile {

class StrippedCode {
 public:
  /// `frames` outlives this.
  explicit StrippedCode(std::vector<Frame>& frames);

  bool has_unnamed_frames() const { return !modules_.empty(); }

  /// Names the frames that lie in the object's functions.
  void NameBy(const DebugInfo& object);

 private:
  struct Module {
    std::string content;
    /// By their offsets in the file.
    std::multimap<uint64_t, Frame*> frames;
  };

  std::map<std::string, Module> modules_;
};

}  // namespace simdgym::profile
