// The functions of an object or a program, and the source lines of their code.
#pragma once

#include <filesystem>
#include <map>

#include "profile/stack_reader.h"

namespace simdgym::profile {

struct SourceLine {
  std::filesystem::path file;
  uint32_t line;
  /// Of the function whose text holds the line. It may be empty.
  std::string symbol;
};

class DebugInfo {
 public:
  /// A file that cannot be read has no functions.
  explicit DebugInfo(const std::filesystem::path& file);

  bool has_functions() const { return !functions_.empty(); }

  /// Whether it has a function of the frame's name and size.
  bool Defines(const Frame& frame) const { return functions_.contains({frame.symbol, frame.size}); }

  /// Each function's name and bytes, which last as long as this does.
  std::vector<std::pair<std::string, std::string_view>> Code() const;

  /// The frame's line, and then that of each call through which it was inlined.
  std::vector<SourceLine> LinesOf(const Frame& frame) const;

 private:
  /// Null if there is none. `address` is set to the frame's, as that unit counts.
  Dwarf_Die* UnitOf(const Frame& frame, Dwarf_Addr& address) const;

  DwflSession session_;
  Dwfl_Module* module_;
  /// Their addresses, by name and size.
  std::map<std::pair<std::string, uint64_t>, Dwarf_Addr> functions_;
};

}  // namespace simdgym::profile
