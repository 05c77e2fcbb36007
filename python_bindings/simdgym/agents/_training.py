"""The one path by which every agent is trained."""

import os
import sys
import warnings
from collections import Counter
from collections.abc import Sequence

from simdgym import BadInputError, SweepFile
from simdgym.agents._agent import Agent
from simdgym.agents._recipe import BaseRecipe
from simdgym.agents._registry import family_of
from simdgym.agents._tasks import StrPath, Tasks, join_tasks, training_split

_NO_SPLIT = "have no split"
_NO_CHOICE = "have nothing to learn from"


def train(
    recipe: BaseRecipe,
    sweep: StrPath | Sequence[StrPath],
    *,
    episodes: str = "kernel",
    checkpoint: StrPath | None = None,
    progress: bool = False,
) -> Agent:
    """Trains an agent. It needs the extra [agents].

    Args:
        recipe: A PredictorRecipe, a ScheduleRecipe, a CostModelRecipe or a Recipe. RECIPES has the
            usual ones.
        sweep: A file that `simdgym sweep` wrote, or a list of them, which may be from several
            CPUs. The agent learns from each one's "train" split, or from all of it if it has no
            splits. It warns of kernels that have no split where others have one.
        episodes: "kernel" or "loop".
        checkpoint: For a Recipe, a file that is written every few seconds. If it exists, training
            goes on from it, and ends with the agent that it would have given anyway.
        progress: Show a bar for each stage, and how many kernels were used, on standard error.

    Returns:
        The trained agent. Its `facts["kernels"]` is the number of kernels that it learned from.

    Raises:
        BadInputError: The sweep lacks what the recipe needs, or the checkpoint is of another run.

    Example:
        >>> agent = train(RECIPES["cost-model"], simdgym.BUILTIN_SWEEP)
        >>> rows = agent.predict(simdgym.BUILTIN_SWEEP, "test")
    """
    family = family_of(recipe)
    sweeps = [sweep] if isinstance(sweep, str | os.PathLike) else [*sweep]
    if not sweeps or (len(sweeps) > 1 and not family.joins_sweeps):
        raise BadInputError(f"this agent learns from one sweep, not from {len(sweeps)}")
    each = [family.read(one, recipe.observation, episodes, training_split(one)) for one in sweeps]
    left_out = sum(map(_left_out, each), Counter[str]())
    if left_out[_NO_SPLIT]:
        warnings.warn(
            f"leaving out {left_out[_NO_SPLIT]} kernel(s) that have no split, since others have "
            "one; `simdgym split` gives each a split",
            stacklevel=2,
        )
    tasks = join_tasks(each)
    agent = train_on(recipe, tasks, checkpoint, progress)
    if progress:
        used = int(agent.facts["kernels"])
        left_out[_NO_CHOICE] += tasks.count_kernels() - used
        reasons = "".join(f"; {count} {why}" for why, count in left_out.items() if count)
        total = used + left_out.total()
        print(f"simdgym-agent: learned from {used} of {total} kernels{reasons}", file=sys.stderr)
    return agent


def train_on(recipe: BaseRecipe, tasks: Tasks, checkpoint: StrPath | None, progress: bool) -> Agent:
    """Like `train`, for tasks that are already read."""
    policy, curves, used = family_of(recipe).train(recipe, tasks, checkpoint, progress)
    facts = tasks.facts | {"kernels": str(tasks.count_kernels(used))}
    return Agent(recipe, tasks.episodes, tasks.factors, facts, curves, policy)


def _left_out(tasks: Tasks) -> Counter[str]:
    """How many of their sweep's kernels the tasks lack, by the reason."""
    split, read = tasks.replay_arguments["split"], {*tasks.kernels}
    reasons = Counter[str]()
    for kernel in SweepFile(tasks.replay_arguments["sweep"]).kernels():
        if kernel.name in read:
            continue
        if kernel.reason:
            reasons["were not measured"] += 1
        elif split in (None, kernel.split):
            reasons[_NO_CHOICE] += 1
        else:
            reasons[f"are in the split {kernel.split}" if kernel.split else _NO_SPLIT] += 1
    return reasons
