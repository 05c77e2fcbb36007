"""The environment in which an agent writes a function anew."""

import copy
from collections.abc import Sequence
from functools import partial
from typing import Any

import gymnasium

from simdgym._errors import BadInputError
from simdgym.client._client import Client
from simdgym.client._program import StrPath
from simdgym.envs._dataset import Dataset, Source
from simdgym.envs._env import accepts_config_dict, live_settings, sources_of
from simdgym.observations._text import CHARACTERS, plain
from simdgym.observations._text_space import SharableText
from simdgym.rewrites import _tasks
from simdgym.rewrites._replies import MAX_CHARACTERS, extract_code


class RewriteEnv(gymnasium.Env[str, str]):
    """Reply to a prompt with a faster definition of a function; see docs/llm.md.

    The first observation is the prompt, and each later one is feedback on the last attempt. An
    action is the new code, or a reply that holds it in a code block.

    Args:
        turns: How many attempts an episode has. Its rewards add up to that of the best one.
        fp: With "strict" the bits must match. "pragma" and "fast" allow another rounding.

    The other arguments are those of VectorizeEnv.

    Example:
        >>> with simdgym.RewriteEnv() as env:
        ...     prompt, info = env.reset(options={"kernel": "builtin/saxpy"})
        ...     feedback, reward, terminated, _, info = env.step("void loop(void) {}")
        >>> info["outcome"], reward
        ('WRONG_OUTPUT', -9.0)
    """

    @accepts_config_dict
    def __init__(
        self,
        dataset: Source | Sequence[Source] = "builtin",
        server: str | None = None,
        *,
        turns: int = 1,
        split: str | None = None,
        fp: str = "strict",
        target: str = "",
        penalty: float = -9,
        wait_seconds: float = 0,
        precision: float = 0,
        budget_ms: float = 0,
        store: StrPath | None = None,
    ) -> None:
        if not isinstance(turns, int) or turns < 1:
            raise BadInputError(f"turns must be a whole number from 1, not {turns!r}")
        self.metadata = copy.deepcopy(self.metadata)
        self.observation_space = SharableText(2 * MAX_CHARACTERS, charset=CHARACTERS)
        self.action_space = SharableText(MAX_CHARACTERS, min_length=0, charset=CHARACTERS)
        self._turns, self._turns_left = turns, 0
        self._settings = live_settings(
            "full", fp, target, penalty, wait_seconds, precision, budget_ms
        )
        # A later call connects again. This copy may never be used, so it keeps no server.
        with Client(server, store) as self._client:
            try_out = partial(_tasks.try_out, self._client, self._settings)
            self._dataset = Dataset(self._client, sources_of(dataset), split, try_out)

    @property
    def kernels(self) -> dict[int, str]:
        """The names of the split's kernels, by their position in the whole dataset."""
        return self._dataset.kernel_list.names()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """Starts an episode on one kernel.

        Args:
            seed: Seeds the generator that draws kernels. None keeps its state.
            options: "kernel" chooses the kernel, by its name or its position in `kernels`.

        Returns:
            The prompt, and an info with "kernel" and "definition", the text to be replaced.
        """
        super().reset(seed=seed)
        self._turns_left = 0
        if unknown := (options or {}).keys() - {"kernel"}:
            raise BadInputError(f"unknown options {sorted(unknown)}; there is only 'kernel'")
        wanted, dataset = (options or {}).get("kernel"), self._dataset
        position = (
            dataset.draw(self.np_random) if wanted is None else dataset.kernel_list.find(wanted)
        )
        self._kernel = dataset.load(position)
        self._task = _tasks.task_of(self._client, self._kernel.id, self._settings.compile)
        self._turns_left, self._best = self._turns, 0.0
        return plain(self._task.prompt), self._info()

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Checks and times one attempt.

        Args:
            action: The new code, or a reply that holds it.

        Returns:
            observation: Feedback: the speedup and the compiler's remarks, or what went wrong.
            reward: For the first attempt 1 - 1 / speedup, or the penalty if it fails. A later one
                earns what it adds to the best so far.
            terminated: Whether the turns are used up.
            truncated: Always False.
            info: The keys of `reset`, and the result: "outcome", "detail", "speedup",
                "inputs_checked", "assumes_no_overlap", "remarks" and others.
        """
        if self._turns_left == 0:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset()")
        if not isinstance(action, str):
            raise BadInputError(f"an action is text, not {type(action).__name__}")
        code = extract_code(action, self._task.function)
        result = self._client.evaluate(_tasks.request_for(self._kernel.id, code, self._settings))
        is_first = self._turns_left == self._turns
        best = result.reward if is_first else max(self._best, result.reward)
        reward, self._best = best - self._best, best
        self._turns_left -= 1
        info = self._info() | _tasks.rewrite_info(result)
        return plain(_tasks.feedback_on(result)), reward, self._turns_left == 0, False, info

    def close(self) -> None:
        """Ends the private server."""
        self._client.close()

    def _info(self) -> dict[str, Any]:
        definition = self._task.definition.decode(errors="replace")
        return {"kernel": self._kernel.name, "definition": definition}
