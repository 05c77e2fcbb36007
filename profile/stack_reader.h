// Reads the stacks of a process that this thread traces.
#pragma once

#include <elfutils/libdwfl.h>

#include <memory>
#include <unordered_map>
#include <vector>

#include "profile/frame.h"

namespace simdgym::profile {

using DwflSession = std::unique_ptr<Dwfl, decltype(&dwfl_end)>;

/// In place of libdw's own search for debug information, which may ask servers on the network.
int FindNoDebugFile(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base,
                    const char* file, const char* link, GElf_Word checksum, char** found);

class StackReader {
 public:
  /// New frames are added to `frames`, which outlives this.
  StackReader(pid_t process, std::vector<Frame>& frames);

  /// Of a thread that is stopped: positions in `frames`, from the running function outwards.
  std::vector<size_t> Read(pid_t thread);

 private:
  void FindModules();
  std::vector<Dwarf_Addr> Addresses(pid_t thread);
  Frame FrameAt(Dwarf_Addr address);

  pid_t process_;
  std::vector<Frame>* frames_;
  DwflSession session_;
  std::unordered_map<Dwarf_Addr, size_t> known_;
};

}  // namespace simdgym::profile
