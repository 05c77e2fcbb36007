"""Trains Stable-Baselines3's PPO on a replay, and writes its choices for `simdgym eval`."""

import argparse
import csv
from typing import Any

import gymnasium
import simdgym
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--sweep", default=simdgym.BUILTIN_SWEEP, help="a file from `simdgym sweep`")
parser.add_argument("--steps", type=int, default=60_000, help="how many steps to train for")
parser.add_argument("--seed", type=int, default=0, help="the random seed")
parser.add_argument("--out", default="ppo.csv", help="for the actions on the test split")
arguments = parser.parse_args()


class PayForPragmas(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Many actions tie with -O3 on one kernel and ruin the next, so a pragma has a price."""

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        features, reward, ended, truncated, info = self.env.step(action)
        return features, float(reward) - (0.1 if action else 0), ended, truncated, info


def make(split: str) -> simdgym.ReplayEnv:
    # A few actions are ten times slower. A mild floor keeps them from drowning out the gains.
    return simdgym.ReplayEnv(arguments.sweep, "features", split=split, penalty=-1)


model = PPO(
    "MlpPolicy",
    make_vec_env(lambda: PayForPragmas(make("train")), n_envs=8, seed=arguments.seed),
    n_steps=256,
    batch_size=256,
    learning_rate=1e-3,
    ent_coef=0.1,
    seed=arguments.seed,
    device="cpu",
)
model.learn(arguments.steps)

test = make("test")
with open(arguments.out, "w", newline="", encoding="utf-8") as file:
    writer = csv.writer(file)
    writer.writerow(["kernel", "vf", "if"])
    for kernel in test.kernels.values():
        features, _ = test.reset(options={"kernel": kernel})
        action, _ = model.predict(features, deterministic=True)
        writer.writerow([kernel, *test.factors[action]])
print(f"Score it with: simdgym eval {arguments.sweep} --split test --actions {arguments.out}")
