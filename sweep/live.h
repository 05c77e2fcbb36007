// Measures the choices on a scoreboard.
#pragma once

#include "sweep/scoreboard.h"
#include "sweep/sweeper.h"

namespace simdgym::sweep {

/// Whether some policy chose a variant that the sweep has no result for.
bool HasUnmeasuredChoices(const Scoreboard& board);

/// Measures those, with the sweep's settings. The server must be like the one that measured the
/// sweep. A variant that it refuses is an error, with its place in the actions file.
absl::Status MeasureNewChoices(Client& client, const Sweep& sweep, SweepFile& file,
                               Scoreboard& board, const Listener& listener);

/// Measures all choices afresh, on any server. The random policy draws, and the oracle becomes the
/// best of the actions that any policy chose.
absl::Status MeasureAllChoices(Client& client, const Sweep& sweep, SweepFile& file,
                               Scoreboard& board, const Listener& listener);

}  // namespace simdgym::sweep
