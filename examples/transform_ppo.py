"""Trains sb3-contrib's MaskablePPO to transform loop nests, and tries it on nests it never saw."""

import argparse
import csv
import math
import statistics
from typing import Any

import gymnasium
import numpy as np
import simdgym
from sb3_contrib import MaskablePPO

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "--dataset",
    nargs="+",
    default=["builtin/nests"],
    help="they need a train split, and the first one a test split",
)
parser.add_argument("--split", default="test", help="the split to try the agent on")
parser.add_argument("--server", help="by default a private one starts")
parser.add_argument("--steps", type=int, default=4096, help="how many steps to train for")
parser.add_argument("--seed", type=int, default=0, help="the random seed")
parser.add_argument("--out", default="transform.csv", help="the actions file for `simdgym eval`")
arguments = parser.parse_args()

# The agent sees how the accesses move along each loop, and nothing that names a nest.
SEEN = [
    column
    for column, name in enumerate(simdgym.TRANSFORM_FEATURE_NAMES)
    if name.startswith(("L0.", "L1.", "L2.")) or name in ("carries_dependence", "guessed_cycles")
]
ACTIONS = ("next", "interchange(L1, L0)", "interchange(L2, L0)", "jam(L1, 4)", "jam(L2, 4)")
# So that it leaves a loop alone unless it expects to gain.
PRICE = 0.03


class FewActions(gymnasium.Wrapper[Any, Any, Any, Any]):
    """A few transformations and no hints are soon learned. The reward is the log speedup's gain."""

    def __init__(self, env: simdgym.TransformEnv) -> None:
        super().__init__(env)
        self.indices = [env.actions.index(name) for name in ACTIONS]
        self.action_space = gymnasium.spaces.Discrete(len(ACTIONS))
        self.observation_space = gymnasium.spaces.Box(0, 1, (len(SEEN),), np.float32)

    def reset(self, **choices: Any) -> tuple[Any, dict[str, Any]]:
        features, self.info = self.env.reset(**choices)
        return features[SEEN], self.info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        before = self.info.get("speedup", 1)
        features, _, is_over, _, self.info = self.env.step(self.indices[action])
        gain = math.log(max(self.info["speedup"], 0.1) / before)
        is_over |= self.info["stage"] != "TRANSFORMING"
        return features[SEEN], gain - PRICE * (action > 0), is_over, False, self.info

    def action_masks(self) -> Any:
        return self.info["action_mask"][self.indices]


def make(dataset: list[str], split: str) -> simdgym.TransformEnv:
    return simdgym.TransformEnv(dataset, arguments.server, "features", split=split)


with make(arguments.dataset, "train") as train:
    model = MaskablePPO(
        "MlpPolicy",
        FewActions(train),
        n_steps=min(256, arguments.steps),
        learning_rate=1e-3,
        gamma=0.9,
        ent_coef=0.01,
        seed=arguments.seed,
        device="cpu",
    )
    print(f"training for {arguments.steps} steps, which takes a few minutes", flush=True)
    model.learn(arguments.steps)

speedups = []
with (
    make(arguments.dataset[:1], arguments.split) as test,
    open(arguments.out, "w", newline="") as file,
):
    env, writer = FewActions(test), csv.writer(file)
    writer.writerow(["kernel", "schedule"])
    for kernel in test.kernels.values():
        features, info = env.reset(options={"kernel": kernel})
        is_over = False
        while not is_over:
            action, _ = model.predict(features, action_masks=env.action_masks(), deterministic=True)
            features, _, is_over, _, info = env.step(action)
        speedups.append(max(info["speedup"], 0.1))
        writer.writerow([kernel, info["schedule"]])
        print(f"{kernel}: {info['speedup']:.2f}x {info['schedule']}")
print(f"geometric mean: {statistics.geometric_mean(speedups):.2f}x over -O3")
print(f"wrote these schedules to {arguments.out}; the model itself is not saved")
print("these commands add a 95% confidence interval:")
print(f"  simdgym sweep {arguments.dataset[0]} --grid paper --fp strict --out nests.sweep")
print(f"  simdgym eval nests.sweep --split {arguments.split} --actions {arguments.out}")
