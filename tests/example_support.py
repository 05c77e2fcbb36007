"""What the tests of the examples share."""

import re
import subprocess
import sys

from agent_support import planted_sweep
from basics import LOOPBACK_ONLY, ROOT
from simdgym.agents._loops import Loops
from simdgym.agents._tasks import read_tasks


def run_example(name, folder, *words):
    # As it starts, Ray asks the cloud providers' metadata services where it is running.
    prefix = LOOPBACK_ONLY if name.startswith("rllib") else []
    command = [*prefix, sys.executable, ROOT / "examples" / f"{name}.py", *map(str, words)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def last_reward(output):
    return float(re.findall(r"reward: (\S+)", output)[-1])


def speedups_in(sweep, split):
    return read_tasks(sweep, "loops", "kernel", split).speedups


def pass_mark(values):
    """Halfway from the best constant action to the oracle, for values by kernel and action."""
    return (values.mean(0).max() + values.max(1).mean()) / 2


def sweep_with_a_rule(folder):
    """The width that gains depends on the loop, so a policy must look to score well."""

    def speedups_of(rows, grid):
        main = Loops(rows[[rows[:, -1].argmax()]])
        best_width = 4 if main["float_adds"].any() and main["max_width"] >= 4 else 1
        return [1, *(2 if width == best_width else 0.9 for width, _ in grid[1:])]

    return planted_sweep(folder / "planted.sweep", speedups_of)
