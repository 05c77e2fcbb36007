#include "corpus/gems/trips.h"

#include <algorithm>
#include <cstdlib>

#include "corpus/gems/reuse.h"

namespace simdgym::gems {
namespace {

// The reuse distance of each size class, in 32nds of the cache.
constexpr int64_t kComputeBoundSizes[] = {1, 3, 8, 16};
constexpr int64_t kMemoryBoundSizes[] = {48, 64, 96, 128};
// Bounds the time of a deep nest over little data.
constexpr int64_t kInstructionsPerByte = 8;
// -O3 unrolls a loop away if that takes about 300 instructions or fewer.
constexpr int64_t kUnrolledInstructions = 320;
constexpr int64_t kShortestTrips = 12;

// A low estimate for one iteration, in which a multiply and an add may be one instruction.
int64_t InstructionsIn(const InnermostLoop& loop) {
  int64_t instructions = 1;
  for (const Statement& statement : loop.statements) {
    instructions += 2 + std::ssize(statement.operations) / 2;
  }
  return instructions;
}

int64_t LeastTrips(const InnermostLoop& loop) {
  int distance = 0;
  for (const Statement& statement : loop.statements) {
    distance = std::max(distance, std::abs(statement.target.offset - statement.carried.offset));
  }
  return std::max(kShortestTrips + distance, kUnrolledInstructions / InstructionsIn(loop));
}

bool IsPastSize(const Nest& nest, const Aim& aim) {
  const Reuse reuse = ReuseOf(nest, aim.line);
  if (aim.memory_bound) return reuse.shortest > aim.cache * kMemoryBoundSizes[nest.size] / 32;
  const int64_t bytes = aim.cache * kComputeBoundSizes[nest.size] / 32;
  int64_t instructions = 0;
  for (const InnermostLoop& loop : nest.loops) instructions += loop.trips * InstructionsIn(loop);
  for (const int64_t trips : nest.outer_trips) instructions *= trips;
  return reuse.longest > bytes || instructions > bytes * kInstructionsPerByte;
}

int64_t RoundUp(int64_t value, int64_t grain) { return (value + grain - 1) / grain * grain; }

void DrawShortTrips(Nest& nest, bool plain, int64_t grain, Random& random) {
  for (int level = 0; level < nest.inner_level(); level++) {
    // Revisiting loops never grow, and multiply the time: 16 passes at most.
    const int most = level == 0 && nest.revisiting_levels == 1 ? 16 : 4;
    nest.outer_trips[level] = plain ? 3 : random.Between(3, most);
  }
  for (InnermostLoop& loop : nest.loops) {
    loop.trips = LeastTrips(loop);
    if (!plain) loop.trips = RoundUp(loop.trips + random.Between(0, 15), grain);
  }
}

}  // namespace

void DrawTrips(Nest& nest, const Aim& aim, Random& random) {
  // Some nests have innermost trip counts that vectors divide, and the others leave remainders.
  const int64_t grain = random.Among({1, 1, 8, 16});
  DrawShortTrips(nest, aim.plain, grain, random);

  const bool outer_can_grow = nest.revisiting_levels < nest.inner_level();
  const int inner_quarters = outer_can_grow ? random.Between(0, 4) : 4;
  // Doubles one loop after another, then closes in with smaller steps.
  for (int shift = 0; shift <= 3;) {
    const bool inner = random.Between(1, 4) <= inner_quarters;
    int64_t& trips =
        inner ? nest.loops[random.Between(0, static_cast<int>(nest.loops.size()) - 1)].trips
              : nest.outer_trips[random.Between(nest.revisiting_levels, nest.inner_level() - 1)];
    const int64_t step = RoundUp(std::max<int64_t>(trips >> shift, 1), inner ? grain : 1);
    trips += step;
    if (!IsPastSize(nest, aim)) continue;
    // A memory-bound nest ends just past its size, and a compute-bound one just short of it.
    if (!aim.memory_bound || shift < 3) trips -= step;
    shift++;
  }
}

}  // namespace simdgym::gems
