"""Trains sb3-contrib's MaskablePPO to transform loop nests, and tries it on nests it never saw."""

import argparse
import statistics

import gymnasium
import simdgym
from sb3_contrib import MaskablePPO

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--dataset", default="builtin/nests", help="it needs a train and a test split")
parser.add_argument("--server", help="by default a private one starts")
parser.add_argument("--steps", type=int, default=1024, help="how many steps to train for")
parser.add_argument("--seed", type=int, default=0, help="the random seed")
arguments = parser.parse_args()

settings = {"dataset": arguments.dataset, "server": arguments.server, "observation": "features"}
with gymnasium.make("simdgym/Transform-v0", **settings, split="train", penalty=-1) as train:
    model = MaskablePPO(
        "MlpPolicy",
        train,
        n_steps=min(256, arguments.steps),
        learning_rate=1e-3,
        gamma=0.9,
        seed=arguments.seed,
        device="cpu",
    )
    model.learn(arguments.steps)

speedups = []
with simdgym.TransformEnv(**settings, split="test", reward="end") as test:
    for kernel in test.kernels.values():
        features, info = test.reset(options={"kernel": kernel})
        is_over = False
        while not is_over:
            action, _ = model.predict(
                features, action_masks=test.action_masks(), deterministic=True
            )
            features, _, is_over, _, info = test.step(action)
        speedups.append(info["speedup"])
        print(f"{kernel}: {info['speedup']:.2f}x {info['schedule']}")
print(f"geometric mean: {statistics.geometric_mean(speedups):.2f}x")
