"""The environments in which an agent transforms loop nests."""

from collections.abc import Sequence
from typing import Any

from gymnasium.vector import AutoresetMode

from simdgym._errors import choose
from simdgym.client._client import Client
from simdgym.client._program import StrPath
from simdgym.envs._action_forms import NamedForm
from simdgym.envs._dataset import Source
from simdgym.envs._env import Env, accepts_config_dict, live_settings, sources_of
from simdgym.envs._transform import TransformBackend
from simdgym.envs._vector_env import StepwiseVectorEnv
from simdgym.observations._forms import DEFAULT_MAX_EDGES, DEFAULT_MAX_NODES, ObservationOptions
from simdgym.observations._nests import PARTS, form_for


class TransformEnv(Env):
    """Transform a kernel's nests step by step, and then choose factors; see docs/train.md.

    An action is a position in `actions`, or a name from there. One that the mask forbids changes
    nothing, and the info's "refusal" says why.

    Args:
        observation: "graph", "features" or "source". Each shows the nests as they now stand.
        reward: "step" measures after each step. "end" measures once, and earlier steps earn 0.
        fp: "strict", "pragma" or "fast". A transformation keeps the bits in any of them.
        grid: The factors to choose from: "full" or "paper".

    The other arguments are those of VectorizeEnv.

    Attributes:
        actions: The name of each action.

    Example:
        >>> with simdgym.TransformEnv(observation="source") as env:
        ...     source, info = env.reset(options={"kernel": "builtin/nests/column_totals"})
        ...     source, reward, terminated, truncated, info = env.step("jam(L1, 4)")
        >>> info["schedule"]
        'nest 0: jam(c, 4)'
    """

    @accepts_config_dict
    def __init__(
        self,
        dataset: Source | Sequence[Source] = "builtin/nests",
        server: str | None = None,
        observation: str = "graph",
        *,
        split: str | None = None,
        reward: str = "step",
        fp: str = "strict",
        target: str = "",
        grid: str = "full",
        penalty: float = -9,
        wait_seconds: float = 0,
        precision: float = 0,
        budget_ms: float = 0,
        store: StrPath | None = None,
        tokens: bool = False,
        render_mode: str | None = None,
    ) -> None:
        parts = choose("observation", observation, PARTS)
        options = ObservationOptions(
            observation, tokens, DEFAULT_MAX_NODES, DEFAULT_MAX_EDGES, render_mode
        )
        settings = live_settings(grid, fp, target, penalty, wait_seconds, precision, budget_ms)
        settings.mode = settings.TRANSFORM
        settings.reward_at_end = choose("reward", reward, {"step": False, "end": True})
        # The actions need a server. This copy may never be used, so it keeps none.
        with Client(server, store) as client:
            backend = TransformBackend(client, sources_of(dataset), split, settings, parts)
        self.actions = backend.action_names
        form = form_for(options, backend.grid)
        super().__init__(backend, form, NamedForm(backend.grid, self.actions), render_mode)


class TransformVectorEnv(StepwiseVectorEnv):
    """Many environments that transform nests, whose steps go to the server in one batch.

    Args:
        num_envs: The number of members.
        autoreset_mode: As for VectorizeVectorEnv.
        **arguments: Those of TransformEnv.

    Attributes:
        actions: The name of each action.

    Example:
        >>> envs = gymnasium.make_vec("simdgym/Transform-v0", 4, observation="features")
        >>> observations, info = envs.reset(seed=0)
        >>> actions = envs.action_space.sample(mask=tuple(info["action_mask"]))
        >>> observations, rewards, ended, _, info = envs.step(actions)
        >>> envs.close()
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        **arguments: Any,
    ) -> None:
        single = TransformEnv(**arguments)
        super().__init__(single, num_envs, autoreset_mode)
        self.actions = single.actions
