"""Same-step autoreset for the vector wrappers of Gymnasium 1.1 to 1.3.

They take the step after an episode's end for a reset, whatever the metadata says, and drop its
reward. An environment cannot correct that from below, so the wrappers get what Gymnasium 1.4 does.
Around any other environment they stay as they are.
"""

import functools
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorObservationWrapper
from gymnasium.wrappers.vector import NormalizeReward, RecordEpisodeStatistics
from numpy.typing import NDArray

from simdgym._errors import BadInputError

_OLD_VERSIONS = ("1.1.", "1.2.", "1.3.")
_Restart = Callable[[Any, NDArray[np.bool_]], None]

#: A key of our environments' metadata. Gymnasium's vector environments take it from their members.
MARK = "simdgym"


def support_same_step() -> None:
    if gymnasium.__version__.startswith(_OLD_VERSIONS):
        _restart_after_step(RecordEpisodeStatistics, _restart_statistics)
        _restart_after_step(NormalizeReward, _restart_discounted_return)
        _explain_refusal(VectorObservationWrapper)


def _resets_in_same_step(env: Any) -> bool:
    metadata = getattr(env, "metadata", {})
    return MARK in metadata and metadata.get("autoreset_mode") == AutoresetMode.SAME_STEP


def _restart_after_step(wrapper: Any, restart: _Restart) -> None:
    original = wrapper.step

    @functools.wraps(original)
    def step(self: Any, actions: Any) -> Any:
        result = _, _, terminated, truncated, _ = original(self, actions)
        if _resets_in_same_step(self.env):
            restart(self, np.logical_or(terminated, truncated))
        return result

    wrapper.step = step


def _restart_statistics(wrapper: Any, ended: NDArray[np.bool_]) -> None:
    wrapper.episode_returns[ended] = 0
    wrapper.episode_lengths[ended] = 0
    wrapper.episode_start_times[ended] = time.perf_counter()
    wrapper.prev_dones = np.zeros_like(ended)  # A new array, since the old one is in the info.


def _restart_discounted_return(wrapper: Any, ended: NDArray[np.bool_]) -> None:
    wrapper.accumulated_reward[ended] = 0
    if hasattr(wrapper, "_prev_dones"):  # Since 1.3.
        wrapper._prev_dones[:] = 0


def _explain_refusal(wrapper: Any) -> None:
    """Gymnasium's own is an assertion with no message."""
    original = wrapper.__init__

    @functools.wraps(original)
    def initialize(self: Any, env: Any) -> None:
        if _resets_in_same_step(env):
            raise BadInputError(
                f"Gymnasium's {type(self).__name__} needs next-step autoreset; "
                "make the environment with autoreset_mode=AutoresetMode.NEXT_STEP"
            )
        original(self, env)

    wrapper.__init__ = initialize
