"""The Gymnasium environments."""

import copy
import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

import gymnasium
import numpy as np
from numpy.typing import NDArray

from simdgym._errors import BadInputError, choose
from simdgym._grid import Factors, grid_number
from simdgym._sweep import BUILTIN_SWEEP
from simdgym.client._client import Client
from simdgym.client._program import Program, StrPath
from simdgym.envs import _wrapper_fixes
from simdgym.envs._action_forms import IndexForm, MultiDiscreteForm
from simdgym.envs._backend import Backend, read_options
from simdgym.envs._dataset import Source
from simdgym.envs._live import LiveBackend
from simdgym.envs._replay import ReplayBackend
from simdgym.envs._sequential_replay import SequentialReplayBackend
from simdgym.observations._forms import (
    DEFAULT_MAX_EDGES,
    DEFAULT_MAX_NODES,
    ObservationForm,
    ObservationOptions,
)
from simdgym.observations._state import State
from simdgym.v1 import episode_pb2, kernel_pb2

_Init = TypeVar("_Init", bound=Callable[..., None])
_Settings = episode_pb2.Settings
_MODES = {"sequential": _Settings.SEQUENTIAL, "kernel": _Settings.KERNEL, "loop": _Settings.LOOP}
_FLOAT_MODES = {"pragma": kernel_pb2.PRAGMA, "strict": kernel_pb2.STRICT, "fast": kernel_pb2.FAST}

_wrapper_fixes.support_same_step()


def accepts_config_dict(init: _Init) -> _Init:
    """RLlib passes the arguments as one dictionary."""

    @functools.wraps(init)
    def from_either(self: object, *arguments: Any, **keywords: Any) -> None:
        if len(arguments) == 1 and isinstance(arguments[0], Mapping):
            init(self, **{**arguments[0], **keywords})
        else:
            init(self, *arguments, **keywords)

    return cast(_Init, from_either)


def _text_names(assembly: bool, remarks: bool) -> list[str]:
    return [name for name, wanted in (("assembly", assembly), ("remarks", remarks)) if wanted]


def _forms_for(
    backend: Backend, options: ObservationOptions, multi_discrete: bool
) -> tuple[ObservationForm, IndexForm]:
    form = options.form(lambda: len(backend.kernel_list.kernels), backend.by_loop, backend.grid)
    return form, (MultiDiscreteForm if multi_discrete else IndexForm)(backend.grid)


def live_settings(
    grid: str,
    fp: str,
    target: str,
    penalty: float,
    wait_seconds: float = 0,
    precision: float = 0,
    budget_ms: float = 0,
) -> _Settings:
    return _Settings(
        grid=grid_number(grid),  # type: ignore[arg-type]
        compile=kernel_pb2.CompileSettings(fp=choose("fp", fp, _FLOAT_MODES), target=target),
        measure=episode_pb2.MeasureSettings(
            wait_seconds=wait_seconds, precision=precision, budget_ms=budget_ms
        ),
        penalty=penalty,
    )


def sources_of(dataset: Source | Sequence[Source]) -> list[Source]:
    sources = [dataset] if isinstance(dataset, str | os.PathLike | Program) else [*dataset]
    if not sources:
        raise BadInputError("the dataset is empty")
    return sources


class Env(gymnasium.Env[Any, Any]):
    """What all the environments share."""

    metadata = {  # noqa: RUF012 (Gymnasium's type)
        "render_modes": ["ansi"],
        "render_fps": 4,
        _wrapper_fixes.MARK: True,
    }

    def __init__(
        self, backend: Backend, form: ObservationForm, actions: IndexForm, render_mode: str | None
    ) -> None:
        # Gymnasium's vector environments write their autoreset mode into a member's metadata.
        self.metadata = copy.deepcopy(self.metadata)
        self._backend, self._form, self._actions = backend, form, actions
        self.observation_space = form.space
        self.action_space = actions.space()
        self.render_mode = render_mode
        self._state: State | None = None
        self._result: dict[str, Any] = {}

    @property
    def factors(self) -> tuple[Factors, ...]:
        """The vectorization factor (width) and the interleave factor of each action.

        Action 0 is (0, 0), which leaves the loop to the compiler. In a grid with more `parts`,
        their values follow.
        """
        return self._backend.grid.factors

    @property
    def parts(self) -> dict[str, tuple[int, ...]]:
        """The values that each part of an action can have, by its name."""
        return dict(self._backend.grid.parts)

    @property
    def kernels(self) -> dict[int, str]:
        """The names of the split's kernels, by their position in the whole dataset.

        A replay leaves out those for which its sweep has no results.
        """
        return self._backend.kernel_list.names()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Starts an episode on one kernel.

        Args:
            seed: Seeds the generator that draws kernels and loops. None keeps its state.
            options: "kernel" chooses the kernel, by its name or its position in `kernels`. With
                episodes="loop", "loop" chooses the loop by its index. What is left out is drawn.

        Returns:
            The first observation, and an info with "kernel", "synthetic_inputs", "next_loop" and
            "action_mask".

        Raises:
            BadInputError: An option is not valid, or the chosen kernel cannot be used.
        """
        super().reset(seed=seed)
        self._state = None
        state = self._backend.start(self.np_random, *read_options(self._backend, options))
        observation = self._form.observe(state)
        self._state, self._result = state, {}
        return observation, state.info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Applies an action to the loops that are next, and returns how fast the kernel then is.

        Args:
            action: An index into `factors`, or the action's parts: (4, 2), or
                {"width": 4, "interleave": 2}. With multi_discrete=True, a sequence has a position
                in each of `parts` instead.

        Returns:
            observation: The kernel, with the loops that the next action decides marked.
            reward: An episode's rewards add up to 1 - 1 / speedup over -O3, but to no less than
                the penalty. A variant that fails earns the penalty.
            terminated: Whether the episode is over.
            truncated: Always False.
            info: The keys of `reset`, and the result: "outcome", "speedup", "applied_width" and
                the others that docs/train.md lists.

        Raises:
            BadInputError: The action is not in the action space. The episode stays as it was.
            gymnasium.error.ResetNeeded: No episode is under way.
        """
        if self._state is None or self._state.is_over:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset()")
        index = self._actions.index_of(action)
        (taken,) = self._backend.step(self.np_random, [self._state], [index])
        state = self._state = taken.state
        self._result = taken.result
        info = state.info() | taken.result
        return self._form.observe(state), taken.reward, state.is_over, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Tells which actions the compiler would apply as they are, for sb3-contrib.

        Returns:
            A flag for each action: the last info's "action_mask". The others are still allowed.
            With multi_discrete=True, a flag for each value of each part.
        """
        return self._actions.mask(self._current_state().mask())

    def render(self) -> Any:
        """Shows each loop, what was decided for it, and the last speedup.

        Returns:
            Lines of text with render_mode="ansi", and otherwise None.
        """
        return self._form.render(self._current_state(), self._result) if self.render_mode else None

    def close(self) -> None:
        """Closes the connection to the server, if any, and ends a private server."""
        self._backend.close()

    def _current_state(self) -> State:
        if self._state is None:
            raise gymnasium.error.ResetNeeded("no episode has begun; call reset()")
        return self._state


class VectorizeEnv(Env):
    """Choose each loop's vectorization and interleave factors; see docs/train.md.

    Args:
        dataset: "builtin", "builtin/NAME", "gems:SEED", a folder, a manifest, a sweep, a codelet,
            a Program, or a list of these.
        server: [tls:]HOST:PORT[,HOST:PORT...] or unix:PATH. By default a private server starts.
        observation: "graph", "padded", "features", "loops", "candidates", "index", "paths",
            "source" or "ir".
        split: Draw only "train", "validation" or "test" kernels.
        episodes: "sequential", "kernel" or "loop".
        fp: "pragma", "strict" or "fast".
        target: A -march value that the server's CPU can run. By default the kernel's own, or else
            "native".
        grid: "full" (36 actions), "paper" (26), or "wide", which adds hints such as unrolling.
        multi_discrete: Make the action space a MultiDiscrete of the grid's parts.
        penalty: The return of an episode that fails, and the floor for slow ones.
        wait_seconds: How long a step may wait for a quiet core, rather than give a noisy reward.
        precision: Sample until the relative error is this small.
        budget_ms: The time after which sampling stops anyway. By default at most 250.
        store: The private server's folder for kernels and results.
        tokens: Give each node of a graph its bag of tokens.
        decisions: Show the episode's decisions so far in "graph", "padded" and "features".
        assembly: Add the variant's assembly to every info.
        remarks: Likewise the compiler's remarks.
        max_nodes: The rows for nodes in a "padded" observation.
        max_edges: Those for edges.
        render_mode: "ansi".

    Example:
        >>> with simdgym.VectorizeEnv("builtin/dot", observation="features") as env:
        ...     observation, info = env.reset(seed=0)
        ...     action = env.factors.index((4, 2))
        ...     observation, reward, terminated, truncated, info = env.step(action)
        >>> info["outcome"], info["applied_width"]
        ('OK', 4)
    """

    @accepts_config_dict
    def __init__(
        self,
        dataset: Source | Sequence[Source] = "builtin",
        server: str | None = None,
        observation: str = "graph",
        *,
        split: str | None = None,
        episodes: str = "sequential",
        fp: str = "pragma",
        target: str = "",
        grid: str = "full",
        multi_discrete: bool = False,
        penalty: float = -9,
        wait_seconds: float = 0,
        precision: float = 0,
        budget_ms: float = 0,
        store: StrPath | None = None,
        tokens: bool = False,
        decisions: bool = False,
        assembly: bool = False,
        remarks: bool = False,
        max_nodes: int = DEFAULT_MAX_NODES,
        max_edges: int = DEFAULT_MAX_EDGES,
        render_mode: str | None = None,
    ) -> None:
        observation_options = ObservationOptions(
            observation, tokens, max_nodes, max_edges, render_mode, decisions
        )
        settings = live_settings(grid, fp, target, penalty, wait_seconds, precision, budget_ms)
        settings.mode = choose("episodes", episodes, _MODES)
        sources = sources_of(dataset)
        parts, texts = observation_options.parts(), _text_names(assembly, remarks)
        # The spaces may need a server. This copy may never be used, so it keeps none.
        with Client(server, store) as client:
            backend = LiveBackend(client, sources, split, settings, parts, texts)
            super().__init__(
                backend, *_forms_for(backend, observation_options, multi_discrete), render_mode
            )


class ReplayEnv(Env):
    """The same choices, answered from a sweep with no server or compiler; see docs/train.md.

    Args:
        sweep: A file that `simdgym sweep` wrote. By default the one that comes with the package.
        episodes: "kernel", "loop" or "sequential". Sequential episodes add up the time that each
            loop's action saved alone, and `info["estimated"]` says when a reward rests on that.
        kernels: Draw only the kernels with these names.
        families: Draw only the kernels of these families.
        noise: Draw each speedup from its measurement's interval.
        fp: Refuse a sweep that was measured otherwise.
        target: Likewise.
        grid: Likewise; but a sweep also holds each smaller grid.

    The other arguments are those of VectorizeEnv.

    Example:
        >>> env = simdgym.ReplayEnv(observation="features")
        >>> observation, info = env.reset(options={"kernel": "builtin/dot"})
        >>> observation, reward, terminated, truncated, info = env.step(env.factors.index((4, 2)))
        >>> terminated, info["applied_width"]
        (True, 4)
    """

    @accepts_config_dict
    def __init__(
        self,
        sweep: StrPath | None = None,
        observation: str = "graph",
        *,
        split: str | None = None,
        kernels: str | Iterable[str] | None = None,
        families: str | Iterable[str] | None = None,
        episodes: str = "kernel",
        noise: bool = False,
        fp: str | None = None,
        target: str | None = None,
        grid: str | None = None,
        multi_discrete: bool = False,
        penalty: float = -9,
        tokens: bool = False,
        decisions: bool = False,
        assembly: bool = False,
        remarks: bool = False,
        max_nodes: int = DEFAULT_MAX_NODES,
        max_edges: int = DEFAULT_MAX_EDGES,
        render_mode: str | None = None,
    ) -> None:
        observation_options = ObservationOptions(
            observation, tokens, max_nodes, max_edges, render_mode, decisions
        )
        self._is_sequential = episodes == "sequential"
        if self._is_sequential and (assembly or remarks):
            raise BadInputError("a sweep has no assembly and no remarks for sequential episodes")
        if decisions and not self._is_sequential:
            raise BadInputError("a replay shows decisions only with episodes='sequential'")
        subset = {
            field: frozenset([wanted] if isinstance(wanted, str) else wanted)
            for field, wanted in (("name", kernels), ("family", families))
            if wanted is not None
        }
        self._replay = ReplayBackend(
            BUILTIN_SWEEP if sweep is None else sweep,
            split,
            subset,
            choose("episodes", episodes, {"kernel": False, "loop": True, "sequential": True}),
            {"fp": fp, "target": target or None, "grid": grid},
            observation_options.parts(),
            _text_names(assembly, remarks),
            penalty,
            noise,
        )
        backend: Backend = self._replay
        if self._is_sequential:
            backend = SequentialReplayBackend(self._replay, penalty)
        super().__init__(
            backend, *_forms_for(backend, observation_options, multi_discrete), render_mode
        )

    @property
    def facts(self) -> dict[str, str]:
        """The sweep's machine, compiler and settings."""
        return dict(self._replay.facts)
