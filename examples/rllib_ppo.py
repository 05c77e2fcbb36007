"""Trains RLlib's PPO on a replay."""

import argparse

import ray
import simdgym
from ray.rllib.algorithms.ppo import PPOConfig

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--sweep", default=simdgym.BUILTIN_SWEEP, help="a file from `simdgym sweep`")
parser.add_argument("--steps", type=int, default=40_000, help="how many steps to train for")
parser.add_argument("--seed", type=int, default=0, help="the random seed")
arguments = parser.parse_args()

BATCH = 2000
ray.init(include_dashboard=False, _node_ip_address="127.0.0.1")
settings = {"sweep": arguments.sweep, "observation": "features", "split": "train", "penalty": -1}
algorithm = (
    PPOConfig()
    .environment(simdgym.ReplayEnv, env_config=settings)
    .env_runners(num_env_runners=1)
    .training(train_batch_size_per_learner=BATCH, num_epochs=10, lr=1e-3)
    .debugging(seed=arguments.seed)
    .build_algo()
)
for _ in range(max(arguments.steps // BATCH, 1)):
    result = algorithm.train()
    print(f"mean reward: {result['env_runners']['episode_return_mean']:.3f}")
algorithm.stop()
