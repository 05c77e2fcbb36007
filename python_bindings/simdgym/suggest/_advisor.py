"""What an agent thinks of each loop of a kernel that has not been run."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from simdgym._grid import Factors, first_grids
from simdgym.agents._agent import Agent, check_same_actions, worth_measuring
from simdgym.observations._forms import DEFAULT_MAX_EDGES, DEFAULT_MAX_NODES, ObservationOptions
from simdgym.observations._state import ObservedKernel, State
from simdgym.v1 import episode_pb2, gym_pb2, kernel_pb2

#: Gives each loop's code under these hints, by loop.
Compile = Callable[[Mapping[int, Factors]], Sequence[episode_pb2.LoopCode]]

# To compile every action of a large file would take many times as long, and choose little better.
_COMPILED_FOR_EACH_LOOP = 6


class Advisor:
    """Scores the actions for each loop with an agent.

    The features must be those of `pragma` mode, which tell the widths that reorder floats.
    """

    def __init__(self, agent: Agent, strict: bool, cautious: bool) -> None:
        self.agent = agent
        self._cautious = cautious
        self.strict = strict
        self._grid = first_grids()["full"]
        check_same_actions(agent, self._grid.factors)
        observation = agent.recipe.observation
        observation_options = ObservationOptions(
            observation, observation == "graph", DEFAULT_MAX_NODES, DEFAULT_MAX_EDGES, None
        )
        self._observe = observation_options.form(lambda: 1, by_loop=True, grid=self._grid).observe
        #: What `score_loops` and `mismatches` need.
        self.parts = {"bundle", *observation_options.parts()} - {"candidates"}

    def score_loops(
        self,
        loops: Sequence[kernel_pb2.Loop],
        observation: gym_pb2.Observation,
        server: gym_pb2.ServerInfo,
        compile_with: Compile | None = None,
    ) -> dict[int, NDArray[np.float64]]:
        """By tunable loop: the scores, with -inf for what is not followed or not allowed.

        With `compile_with`, it adds the candidates that seem best to the observation.
        """
        observed = ObservedKernel(
            kernel_pb2.Kernel(), 0, loops, observation, self._grid, (), server.cpu_identity
        )
        if compile_with and self.agent.recipe.observation == "candidates":
            self._add_candidates(observed, compile_with)
        return {loop: self._scores(observed, loop, self._cautious) for loop in observed.tunable}

    def _scores(self, observed: ObservedKernel, loop: int, cautious: bool) -> NDArray[np.float64]:
        allowed = observed.mask((loop,)).astype(bool)
        if self.strict:
            allowed &= ~self._grid.reorders(observed.observation.features.loops[loop])
        [scores] = self.agent.scores([self._observe(State(observed, (loop,)))], cautious=cautious)
        return np.where(allowed[: len(scores)], scores, -np.inf)

    def _add_candidates(self, observed: ObservedKernel, compile_with: Compile) -> None:
        """One compilation serves one candidate of each loop."""
        factors, count = self.agent.factors, _COMPILED_FOR_EACH_LOOP
        lists = {
            loop: [0, *worth_measuring(self._scores(observed, loop, False), factors, count)]
            for loop in observed.tunable
        }
        candidates = observed.observation.candidates
        blank = gym_pb2.Candidate(loops=[episode_pb2.LoopCode()] * len(observed.loops))
        candidates.extend([blank] * len(factors))
        for turn in range(max(map(len, lists.values()), default=0)):
            actions = {loop: each[turn] for loop, each in lists.items() if turn < len(each)}
            code = compile_with({loop: factors[action] for loop, action in actions.items()})
            for loop, action in actions.items():
                candidates[action].loops[loop].CopyFrom(code[loop])

    def mismatches(
        self,
        server: gym_pb2.ServerInfo,
        settings: kernel_pb2.CompileSettings,
        bundle: kernel_pb2.Bundle,
    ) -> list[str]:
        """How the compiler and the CPU differ from those that the agent learned from."""
        facts, mismatches = self.agent.facts, []
        marches = [flag for flag in bundle.compile_flags if flag.startswith("-march=")]
        target = settings.target or (marches[-1].removeprefix("-march=") if marches else "native")
        learned = "native" if facts["target"] == "default" else facts["target"]
        if other_cpu := self.agent.cpu_mismatch(server.cpu_identity, server.cpu_name):
            mismatches.append(f"{other_cpu}; `simdgym-agent retrain` makes one for this CPU")
        if target != learned:
            mismatches.append(f"the model learned for -march={learned}, not -march={target}")
        is_fast = settings.fp == kernel_pb2.FAST or "-ffast-math" in bundle.compile_flags
        if is_fast and facts["fp"] != "fast":
            mismatches.append("the model learned without -ffast-math")
        if server.compiler != facts["compiler"]:
            mismatches.append(f"the model learned with {facts['compiler']}, not {server.compiler}")
        return mismatches
