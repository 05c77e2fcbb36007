"""Stable-Baselines3 trains the policy on a replay."""

import math
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

import simdgym
from simdgym.agents._tasks import Tasks
from simdgym.agents.networks._model import DEVICE, HIDDEN_SIZES, Network
from simdgym.agents.networks._recipe import Recipe

_PAPER_BATCH = 15_000
_MIN_ROUNDS = 20
_STEPS_IN_ROUND = 15
# With a higher rate code2vec blurs its kernels before each one's action has been tried.
_LEARNING_RATE_WITH_ENCODER = 1e-4
_LEARNING_RATE = 1e-3
_LEAST_EXPLORATION = 0.1
_ENTROPY_BONUS = 0.2
_DIVERGENCE_PENALTY = 0.5
_Observations = NDArray[np.float32]


class _NumberedReplay(VecEnv):
    """An observation is a task's number, so that each task is embedded once, not at each step."""

    def __init__(self, tasks: Tasks, members: int) -> None:
        self._replay = simdgym.ReplayVectorEnv(
            members, observation="index", **tasks.replay_arguments
        )
        self._numbers = np.zeros((max(tasks.positions) + 1, max(0, *tasks.loops) + 1), np.float32)
        self._numbers[tasks.positions, np.maximum(tasks.loops, 0)] = range(len(tasks.loops))
        self.rewards: list[NDArray[np.float64]] = []
        space = spaces.Box(0, len(tasks.loops), (1,))
        super().__init__(members, space, self._replay.single_action_space)

    def reset(self) -> _Observations:
        self.rewards.clear()
        return self._number(self._replay.reset(seed=self._seeds[0])[0])

    def step_async(self, actions: NDArray[np.int64]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[_Observations, Any, Any, list[dict[str, Any]]]:
        indices, rewards, ended, _, _ = self._replay.step(self._actions)
        self.rewards.append(rewards)
        return self._number(indices), rewards, ended, [{}] * len(rewards)

    def _number(self, indices: NDArray[np.int64]) -> _Observations:
        kernels, loops = indices.T if indices.ndim == 2 else (indices, 0)
        return np.expand_dims(self._numbers[kernels, loops], 1)

    def close(self) -> None:
        self._replay.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._replay, attr_name)] * self._replay.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self._replay, attr_name, value)

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None) -> Any:
        return getattr(self._replay, method_name)(*arguments)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self._replay.num_envs


class _Embeddings(BaseFeaturesExtractor):
    """autograph's encoder is fixed by now. NeuroVectorizer's learns from the rewards."""

    def __init__(self, space: spaces.Box, network: Network, tasks: Tasks, learns: bool) -> None:
        super().__init__(space, network.encoder.size)
        self.encoder = network.encoder if learns else None
        self.scaler = network.scaler
        self._inputs = (network.encoder.prepare if learns else network.embed)(tasks.observations)

    def rescale(self) -> None:
        with torch.no_grad():
            self.scaler.fit(self._inputs if self.encoder is None else self.encoder(self._inputs))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        numbers = observations[:, 0].long()
        if self.encoder is None:
            return self.scaler(self._inputs[numbers])
        distinct, which = numbers.unique(return_inverse=True)
        embeddings = self.encoder([self._inputs[i] for i in distinct.tolist()])
        return self.scaler(embeddings).index_select(0, which)


class _AnchoredPolicy(ActorCriticPolicy):
    """Adds PPO's penalty for the KL divergence, which Stable-Baselines3 leaves out.

    Clipping only stops a push. Nothing pulls back a task's action that other tasks' updates carry
    off, and a confident policy then never draws it again.
    """

    @torch.no_grad()
    def start_round(self, tasks: int, entropy_bonus: float) -> None:
        self.get_distribution(torch.arange(tasks, device=self.device)[:, None])
        self._anchors = self._choices().probs
        self._entropy_bonus = entropy_bonus

    def evaluate_actions(
        self, obs: Any, actions: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The whole bonus takes the entropy's place, so it needs ent_coef=1."""
        values, log_probabilities, _ = super().evaluate_actions(obs, actions)
        choices, anchors = self._choices(), self._anchors[obs[:, 0].long()]
        divergence = nn.functional.kl_div(choices.logits, anchors, reduction="none").sum(1)
        bonus = self._entropy_bonus * choices.entropy() - _DIVERGENCE_PENALTY * divergence
        return values, log_probabilities, bonus

    def _choices(self) -> Any:
        """Of the latest observations."""
        return self.action_dist.distribution


class Reinforcement:
    """A round is one batch. Episodes have one step, so no round needs another's experience."""

    def __init__(self, network: Network, tasks: Tasks, recipe: Recipe) -> None:
        self.rounds = max(math.ceil(recipe.steps / _PAPER_BATCH), _MIN_ROUNDS)
        members = max(math.ceil(recipe.steps / self.rounds / _STEPS_IN_ROUND), 2)
        self._batch = members * _STEPS_IN_ROUND
        self._env = _NumberedReplay(tasks, members)
        self._network = network
        self._tasks = len(tasks.loops)
        learns = recipe.encoder == "code2vec"
        shared: dict[str, Any] = {
            "env": self._env,
            "learning_rate": _LEARNING_RATE_WITH_ENCODER if learns else _LEARNING_RATE,
            "batch_size": members,
            "gamma": 0,
            "device": DEVICE,
        }
        layers = {
            "activation_fn": nn.ReLU,
            "optimizer_kwargs": {"fused": True, "eps": 1e-5},
            "features_extractor_class": _Embeddings,
            "features_extractor_kwargs": {"network": network, "tasks": tasks, "learns": learns},
        }
        if recipe.learner == "ppo":
            layers |= {"net_arch": {"pi": HIDDEN_SIZES, "vf": [64]}}
            self._model = PPO(
                _AnchoredPolicy,
                **shared,
                policy_kwargs=layers,
                n_steps=_STEPS_IN_ROUND,
                n_epochs=4,
                ent_coef=1,
            )
            trained = self._model.policy
            self._policy = nn.Sequential(*trained.mlp_extractor.policy_net, trained.action_net)
        else:
            self._model = DQN(
                "MlpPolicy",
                **shared,
                policy_kwargs=layers | {"net_arch": HIDDEN_SIZES},
                buffer_size=self._batch,
                learning_starts=0,
                train_freq=_STEPS_IN_ROUND,
                gradient_steps=4 * _STEPS_IN_ROUND,
                target_update_interval=2**62,
            )
            trained = self._model.policy.q_net
            self._policy = trained.q_net
        self._embeddings = trained.features_extractor
        self._model.set_logger(Logger(None, []))
        self.module = self._model.policy
        self.optimizer = self.module.optimizer

    def run_round(self, number: int, seed: int) -> float:
        self._model.set_random_seed(seed)
        exploration = max(1 - 1.5 * number / self.rounds, _LEAST_EXPLORATION)
        self._embeddings.rescale()
        if isinstance(self._model, DQN):
            self._model.exploration_rate = exploration
            self._model.exploration_schedule = lambda _: exploration
        else:
            self._model.policy.start_round(self._tasks, _ENTROPY_BONUS * exploration)
        self._model.learn(self._batch)
        self._network.policy.load_state_dict(self._policy.state_dict())
        return float(np.mean(self._env.rewards))
