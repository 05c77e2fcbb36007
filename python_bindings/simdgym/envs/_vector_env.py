"""The native vector environments."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array
from numpy.typing import ArrayLike, NDArray

from simdgym._errors import BadInputError, choose
from simdgym.envs._backend import Transition, read_options
from simdgym.envs._env import Env, ReplayEnv, VectorizeEnv
from simdgym.envs._replay import tabulate
from simdgym.observations._state import State

_Info = dict[str, Any]
_Step = tuple[Any, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], _Info]
_Seed = int | Sequence[int | None] | None
_AUTORESET_MODES = {mode.value: mode for mode in (AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP)}


class _VectorEnv(gymnasium.vector.VectorEnv[Any, Any, Any]):
    """All members draw from one generator."""

    metadata = Env.metadata | {"autoreset_mode": AutoresetMode.SAME_STEP}

    def __init__(self, single: Env, num_envs: int, autoreset_mode: AutoresetMode | str) -> None:
        if num_envs < 1:
            raise BadInputError(f"num_envs={num_envs} is not at least 1")
        name = autoreset_mode.value if isinstance(autoreset_mode, AutoresetMode) else autoreset_mode
        self.autoreset_mode = choose("autoreset_mode", name, _AUTORESET_MODES)
        self.metadata = single.metadata | {"autoreset_mode": self.autoreset_mode}
        self._backend, self._form, self._actions = single._backend, single._form, single._actions
        self.num_envs = num_envs
        self.render_mode = single.render_mode
        self.single_observation_space = single.observation_space
        self.single_action_space = single.action_space
        self.observation_space = batch_space(single.observation_space, num_envs)
        self.action_space = batch_space(single.action_space, num_envs)

    def action_masks(self) -> NDArray[np.bool_]:
        """Tells which actions the compiler would apply as they are.

        Returns:
            A row for each member, as a single environment gives it.
        """
        return np.array([self._actions.mask(state.mask()) for state in self._states()])

    def render(self) -> Any:
        """Shows each member's loops.

        Returns:
            A text for each member with render_mode="ansi", and otherwise None.
        """
        if self.render_mode is None:
            return None
        return tuple(self._form.render(state, {}) for state in self._states())

    def close_extras(self, **_: Any) -> None:
        """Closes the connection to the server, if any. Gymnasium's `close` calls it."""
        if hasattr(self, "_backend"):  # Gymnasium also closes one whose arguments were refused.
            self._backend.close()

    def _states(self) -> Sequence[State]:
        """Raises ResetNeeded if there are none."""
        raise NotImplementedError

    def _seed(self, seed: _Seed) -> None:
        super().reset(seed=self._join(seed) if isinstance(seed, Sequence) else seed)

    def _join(self, seeds: Sequence[int | None]) -> int | None:
        """One seed for the members' generator, or None if no member has one."""
        if len(seeds) != self.num_envs:
            raise BadInputError(f"{self.num_envs} seeds are needed, not {len(seeds)}")
        given = [seed for seed in seeds if seed is not None]
        if not all(isinstance(seed, Integral) and seed >= 0 for seed in given):
            raise BadInputError(f"each seed must be None or an integer of at least 0: {seeds}")
        gaps = [member for member, seed in enumerate(seeds) if seed is None]
        joined = np.random.SeedSequence(given, spawn_key=gaps)
        return int(joined.generate_state(1)[0]) if given else None

    def _check(self, actions: ArrayLike) -> NDArray[np.int64]:
        try:
            array = np.asarray(actions)
        except ValueError:  # Some members have an index, and some have parts.
            array = np.asarray(actions, object)
        if array.shape[:1] != (self.num_envs,):
            raise BadInputError(f"{self.num_envs} actions are needed, not the shape {array.shape}")
        return self._actions.indices_of(array)

    def _observe(self, states: Sequence[State]) -> Any:
        return self._batch([self._form.observe(state) for state in states])

    def _batch(self, observations: Sequence[Any]) -> Any:
        space = self.single_observation_space
        return concatenate(space, observations, create_empty_array(space, len(observations)))

    def _gather(self, infos: Sequence[_Info]) -> _Info:
        gathered: _Info = {}
        for member, info in enumerate(infos):
            gathered = self._add_info(gathered, info, member)
        return gathered


class StepwiseVectorEnv(_VectorEnv):
    """Each member has an episode of its own length. Their steps go to the backend in one batch."""

    def __init__(self, single: Env, num_envs: int, autoreset_mode: AutoresetMode | str) -> None:
        super().__init__(single, num_envs, autoreset_mode)
        self._members: list[State] = []

    def reset(self, *, seed: _Seed = None, options: _Info | None = None) -> tuple[Any, _Info]:
        """Starts an episode in every member.

        Args:
            seed: For the one generator that all members share. A list, with a seed or None for
                each member, is joined into one seed.
            options: As for a single environment. They hold for each member's first episode.

        Returns:
            The batch of observations, and an info with an array for each key.
        """
        self._seed(seed)
        self._members = []
        wanted = read_options(self._backend, options)
        states = [self._backend.start(self.np_random, *wanted) for _ in range(self.num_envs)]
        observations = self._observe(states)
        self._members = states
        return observations, self._gather([state.info() for state in states])

    def step(self, actions: ArrayLike) -> _Step:
        """Takes an action in every member. After an exception no member has moved.

        Args:
            actions: An action for each member.

        Returns:
            What a single environment's `step` returns, in batches: the observations, the rewards,
            the terminations, the truncations and the info.
        """
        taken = self._advance(self._states(), self._check(actions))
        states, infos = [], []
        for each in taken:
            state, info = each.state, each.state.info() | each.result
            if state.is_over and self.autoreset_mode is AutoresetMode.SAME_STEP:
                final = {"final_obs": self._form.observe(state), "final_info": info}
                state = self._backend.start(self.np_random, None, None)
                info = state.info() | final
            states.append(state)
            infos.append(info)
        observations = self._observe(states)
        self._members = states
        rewards = np.array([each.reward for each in taken])
        ended = np.array([each.state.is_over for each in taken])
        return observations, rewards, ended, np.zeros_like(ended), self._gather(infos)

    def _advance(self, states: Sequence[State], actions: NDArray[np.int64]) -> list[Transition]:
        """A member whose episode is over starts the next one."""
        playing = [member for member, state in enumerate(states) if not state.is_over]
        played = iter(
            self._backend.step(
                self.np_random, [states[i] for i in playing], actions[playing].tolist()
            )
        )
        return [
            next(played)
            if not state.is_over
            else Transition(self._backend.start(self.np_random, None, None), 0.0, {})
            for state in states
        ]

    def _states(self) -> Sequence[State]:
        if not self._members:
            raise gymnasium.error.ResetNeeded("no episodes are under way; call reset()")
        return self._members


class VectorizeVectorEnv(StepwiseVectorEnv):
    """Many live environments, whose steps go to the server in one batch.

    Args:
        num_envs: The number of members.
        autoreset_mode: With SAME_STEP, a member that ends is reset at once, and its last
            observation and info are in the info's "final_obs" and "final_info". With NEXT_STEP,
            the next step resets it, ignores its action and gives it a reward of 0.
        **arguments: Those of VectorizeEnv.

    Example:
        >>> envs = gymnasium.make_vec("simdgym/Vectorize-v0", 8, observation="features")
        >>> observations, info = envs.reset(seed=0)
        >>> observations, rewards, ended, _, info = envs.step(envs.action_space.sample())
        >>> envs.close()
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        **arguments: Any,
    ) -> None:
        super().__init__(VectorizeEnv(**arguments), num_envs, autoreset_mode)


class ReplayVectorEnv(_VectorEnv):
    """Many replays, stepped by table look-ups. Episodes have one step, so all end together.

    Sequential episodes differ in length, so their members are stepped one by one.

    Args:
        num_envs: The number of members.
        autoreset_mode: As for VectorizeVectorEnv.
        **arguments: Those of ReplayEnv.

    Example:
        >>> envs = simdgym.ReplayVectorEnv(256, observation="features", split="train")
        >>> observations, info = envs.reset(seed=0)
        >>> observations, rewards, ended, _, info = envs.step(envs.action_space.sample())
        >>> info["final_info"]["speedup"].shape
        (256,)
    """

    def __new__(  # type: ignore[misc]
        cls,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        **arguments: Any,
    ) -> _VectorEnv:
        """Chooses the class by the episodes."""
        if arguments.get("episodes") == "sequential":
            return StepwiseVectorEnv(ReplayEnv(**arguments), num_envs, autoreset_mode)
        return super().__new__(cls)

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        **arguments: Any,
    ) -> None:
        single = ReplayEnv(**arguments)
        super().__init__(single, num_envs, autoreset_mode)
        replay = self._replay = single._replay
        self._tasks: NDArray[np.int64] | None = None
        # The actions that ended the episodes, until the next step resets them.
        self._last_actions: NDArray[np.int64] | None = None
        # A kernel's tasks are consecutive.
        self._task_counts = np.array([len(tasks) for tasks in replay.tasks.values()])
        self._first_tasks = np.cumsum(self._task_counts) - self._task_counts
        self._start_infos = tabulate([state.info() for state in replay.starts])
        self._end_infos = tabulate([state.info() for state in replay.ends])
        self._start_table = self._end_table = None
        if isinstance(self.observation_space, spaces.Box | spaces.MultiDiscrete):
            self._start_table = self._observe(replay.starts)
            self._end_table = self._observe(replay.ends)

    def reset(self, *, seed: _Seed = None, options: _Info | None = None) -> tuple[Any, _Info]:
        """Starts an episode in every member.

        Args:
            seed: For the one generator that all members share. A list, with a seed or None for
                each member, is joined into one seed.
            options: As for a single environment. They hold for each member's first episode.

        Returns:
            The batch of observations, and an info with an array for each key.
        """
        self._seed(seed)
        self._tasks = None
        wanted = read_options(self._backend, options)
        tasks = [self._replay.find_task(self.np_random, *wanted) for _ in range(self.num_envs)]
        observations, info = self._begin(np.array(tasks))
        return observations, self._for_all(info)

    def step(self, actions: ArrayLike) -> _Step:
        """Takes an action in every member, which ends its episode.

        Args:
            actions: An action for each member.

        Returns:
            What a single environment's `step` returns, in batches: the observations, the rewards,
            the terminations, the truncations and the info.
        """
        tasks, chosen = self._current_tasks(), self._check(actions)
        ended = np.ones(self.num_envs, bool)
        if self._last_actions is not None:
            observations, info = self._begin(self._draw_tasks())
            return observations, np.zeros(self.num_envs), ~ended, ~ended, self._for_all(info)
        rewards, results = self._replay.look_up(self.np_random, tasks, chosen)
        last = self._final_observations(tasks, chosen)
        last_info = self._for_all(_rows(self._end_infos, tasks) | results)
        if self.autoreset_mode is AutoresetMode.NEXT_STEP:
            self._last_actions = chosen
            observations = self._batch(last) if self._end_table is None else last
            return observations, rewards, ended, ~ended, last_info
        observations, info = self._begin(self._draw_tasks())
        info["final_obs"] = np.fromiter(last, object, len(tasks))
        info["final_info"] = last_info
        return observations, rewards, ended, ~ended, self._for_all(info)

    def _draw_tasks(self) -> NDArray[np.int64]:
        kernels = self.np_random.integers(len(self._first_tasks), size=self.num_envs)
        tasks: NDArray[np.int64] = self._first_tasks[kernels]
        if self._replay.by_loop:
            tasks += self.np_random.integers(self._task_counts[kernels])
        return tasks

    def _begin(self, tasks: NDArray[np.int64]) -> tuple[Any, _Info]:
        if self._start_table is None:
            observations = self._observe([self._replay.starts[task] for task in tasks])
        else:
            observations = self._start_table.take(tasks, axis=0)
        self._tasks, self._last_actions = tasks, None
        return observations, _rows(self._start_infos, tasks)

    def _final_observations(self, tasks: NDArray[np.int64], actions: NDArray[np.int64]) -> Any:
        if self._end_table is not None:
            return self._end_table.take(tasks, axis=0)
        return [*map(self._form.observe, map(self._replay.end_of, tasks, actions))]

    def _for_all(self, info: _Info) -> _Info:
        """Adds Gymnasium's masks, which say that every member has every key."""
        masks = np.ones((len(info), self.num_envs), bool)
        return info | {f"_{key}": mask for key, mask in zip(info, masks, strict=True)}

    def _current_tasks(self) -> NDArray[np.int64]:
        if self._tasks is None:
            raise gymnasium.error.ResetNeeded("no episodes are under way; call reset()")
        return self._tasks

    def _states(self) -> Sequence[State]:
        if self._last_actions is not None:
            return [*map(self._replay.end_of, self._current_tasks(), self._last_actions)]
        return [self._replay.starts[task] for task in self._current_tasks()]


def _rows(tables: dict[str, NDArray[Any]], tasks: NDArray[np.int64]) -> _Info:
    return {key: table.take(tasks, axis=0) for key, table in tables.items()}
