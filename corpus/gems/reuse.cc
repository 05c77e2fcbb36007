#include "corpus/gems/reuse.h"

#include <algorithm>
#include <array>

namespace simdgym::gems {
namespace {

// The lines of `array` that one run of the loops from `first_level` inwards touches. They form
// equal runs of bytes; a gap of less than a line skips no line, and so does not end a run.
int64_t LinesTouched(const Nest& nest, const Array& array, const Layout& layout, int first_level,
                     int64_t line_bytes) {
  int64_t runs = 1;
  int64_t run_bytes = array.type->bytes;
  for (auto level = array.axes.rbegin(); level != array.axes.rend(); ++level) {
    if (*level < first_level) continue;
    const int64_t pitch = layout.pitches[*level] * array.type->bytes;
    const int64_t reach = nest.Reach(array, *level);
    if (runs == 1 && pitch - run_bytes < line_bytes) {
      run_bytes += pitch * (reach - 1);
    } else {
      runs *= reach;
    }
  }
  return runs * ((run_bytes + line_bytes - 1) / line_bytes);
}

}  // namespace

Reuse ReuseOf(const Nest& nest, int64_t line_bytes) {
  Reuse reuse;
  // By level: the bytes that one run of that level's loops touches.
  std::array<int64_t, kMaxDepth> footprints = {};
  // An outer loop that moves by less than a line comes back to it after one run of the loops
  // inside. With no such loop the next call does, after a run of level 0.
  int soonest = 0;
  for (const Array& array : nest.arrays) {
    const Layout layout = nest.LayoutOf(array);
    for (int level = 0; level < nest.depth; level++) {
      footprints[level] += LinesTouched(nest, array, layout, level, line_bytes) * line_bytes;
      const bool shares_line = layout.pitches[level] * array.type->bytes < line_bytes;
      if (level == nest.inner_level()) {
        (shares_line ? reuse.some_step_shares_line : reuse.some_step_leaves_line) = true;
      } else if (shares_line) {
        soonest = std::max(soonest, level + 1);
      }
    }
  }
  reuse.shortest = footprints[soonest];
  reuse.longest = footprints[0];
  return reuse;
}

}  // namespace simdgym::gems
