"""What an agent thinks of each loop of a kernel that has not been run."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simdgym._grid import first_grids
from simdgym.agents._agent import Agent, check_same_actions
from simdgym.observations._forms import DEFAULT_MAX_EDGES, DEFAULT_MAX_NODES, ObservationOptions
from simdgym.observations._state import ObservedKernel, State
from simdgym.v1 import gym_pb2, kernel_pb2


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
        self.parts = {"bundle", *observation_options.parts()}

    def score_loops(
        self, loops: Sequence[kernel_pb2.Loop], observation: gym_pb2.Observation
    ) -> dict[int, NDArray[np.float64]]:
        """By tunable loop: the scores, with -inf for what is not followed or not allowed."""
        observed = ObservedKernel(kernel_pb2.Kernel(), 0, loops, observation, self._grid)
        by_loop = {}
        for loop in observed.tunable:
            features = observation.features.loops[loop]
            allowed = observed.mask((loop,)).astype(bool)
            if self.strict:
                allowed &= ~self._grid.reorders(features)
            seen = self._observe(State(observed, (loop,)))
            [scores] = self.agent.scores([seen], cautious=self._cautious)
            by_loop[loop] = np.where(allowed[: len(scores)], scores, -np.inf)
        return by_loop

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
        if server.cpu_identity != facts["cpu_identity"]:
            mismatches.append(
                f"the model learned on {facts['cpu']} ({facts['cpu_identity']}), but this CPU is "
                f"{server.cpu} ({server.cpu_identity}); `simdgym-agent retrain` makes one for it"
            )
        if target != learned:
            mismatches.append(f"the model learned for -march={learned}, not -march={target}")
        is_fast = settings.fp == kernel_pb2.FAST or "-ffast-math" in bundle.compile_flags
        if is_fast and facts["fp"] != "fast":
            mismatches.append("the model learned without -ffast-math")
        if server.compiler != facts["compiler"]:
            mismatches.append(f"the model learned with {facts['compiler']}, not {server.compiler}")
        return mismatches
