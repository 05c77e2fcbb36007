"""Trains sb3-contrib's MaskablePPO, which never picks factors that the compiler would refuse."""

import argparse

import gymnasium
import simdgym
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--sweep", default=simdgym.BUILTIN_SWEEP, help="a file from `simdgym sweep`")
parser.add_argument("--steps", type=int, default=50_000, help="how many steps to train for")
parser.add_argument("--seed", type=int, default=0, help="the random seed")
arguments = parser.parse_args()

settings = {"sweep": arguments.sweep, "observation": "features"}
train = gymnasium.make("simdgym/Replay-v0", **settings, split="train", penalty=-1)
model = MaskablePPO(
    "MlpPolicy", train, batch_size=256, learning_rate=1e-3, seed=arguments.seed, device="cpu"
)
model.learn(arguments.steps)

test = Monitor(gymnasium.make("simdgym/Replay-v0", **settings, split="test"))
test.reset(seed=arguments.seed)
reward, _ = evaluate_policy(model, test, n_eval_episodes=200)
print(f"mean reward: {reward:.3f}")
