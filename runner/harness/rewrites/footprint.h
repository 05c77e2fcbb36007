// What the captured call touches, sorted into buffers.
#pragma once

#include <map>
#include <vector>

#include "runner/harness/rewrites/placement.h"
#include "runner/harness/rewrites/reference.h"

namespace simdgym::harness {

/// How the captured call uses a buffer.
struct BufferUse {
  bool is_written = false;
  bool has_array = false;
  bool holds_pointers = false;
  /// A pointer to it cannot be changed, or it is no data.
  bool is_pinned = false;
  /// A pointer to it ends a loop.
  bool bounds = false;
  /// The kernel gets it directly.
  bool is_argument = false;
  /// Its values decide how far a loop goes, so the loop may have stopped before its end.
  bool is_searched = false;
  /// The least distance between two accesses of one site, or 0. In an array of structs it is a
  /// struct's size.
  int64_t step_bytes = 0;
  /// Of its widest elements.
  abi::Access widest = {};
  unsigned alignment_log = 0;

  void Add(const BufferUse& other);
  /// The size of an element, with all of a struct's members.
  int64_t RecordBytes() const;
};

struct SiteUse {
  abi::Access access = {};
  /// The first that it touched.
  Place place = {Place::kProgram, 0};
  bool varies = false;
};

struct Footprint {
  /// These are by the buffers of the Placement.
  std::vector<BufferUse> buffers;
  /// By site, for those that were reached.
  std::map<uint32_t, SiteUse> sites;
  /// What the pointers that the call reads point to.
  std::map<const std::byte*, Place> targets;
  std::vector<double> thresholds;
  bool has_other_memory = false;
  /// Of the run that found all this. Nothing else is set unless its reply has no problem.
  ReferenceReport report;
};

/// Adds the buffers to `placement`, which has none yet.
Footprint FindFootprint(Kernel& kernel, Scratch& scratch, Placement& placement,
                        double time_limit_s);

/// The pointer that these eight bytes hold, or null if they hold something else.
std::byte* PointerIn(const std::byte* cell, abi::Access access, const Memory& memory);

}  // namespace simdgym::harness
