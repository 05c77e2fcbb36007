"""How far a sequential replay's estimates lie from live episodes. Run nothing else meanwhile."""

import argparse
import tempfile
from typing import Any

import gymnasium
import numpy as np
import simdgym
from common import difference, report, spread


def play(env: gymnasium.Env[Any, Any], kernel: str, actions: dict[int, int]) -> dict[str, Any]:
    _, info = env.reset(options={"kernel": kernel})
    while info["next_loop"] >= 0:
        info = env.step(actions[info["next_loop"]])[4]
    return info


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweep", help="a sweep from this machine, with --mode loop or both")
    parser.add_argument("--draws", type=int, default=3, help="random episodes for each kernel (3)")
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    frame = simdgym.read_sweep(arguments.sweep)
    replay = simdgym.ReplayEnv(arguments.sweep, "features", episodes="sequential")
    settings = {name: frame.attrs[name] for name in ("fp", "grid")}
    pairs: dict[str, list[tuple[float, float]]] = {"Random actions": [], "Each loop's best": []}
    with (
        tempfile.TemporaryDirectory() as store,
        simdgym.VectorizeEnv(arguments.sweep, None, "features", store=store, **settings) as live,
    ):
        for kernel, rows in frame[frame.best & (frame.loop >= 0)].groupby("kernel"):
            best = dict(zip(rows.loop, rows.action, strict=True))
            drawn = [
                {loop: int(random.integers(len(replay.factors))) for loop in best}
                for _ in range(arguments.draws)
            ]
            for name, episodes in zip(pairs, (drawn, [best]), strict=True):
                for actions in episodes:
                    estimate = play(replay, str(kernel), actions)
                    if estimate["estimated"] and estimate["outcome"] == "OK":
                        measured = play(live, str(kernel), actions)
                        pairs[name].append((estimate["speedup"], measured["speedup"]))
    for name, found in pairs.items():
        bias = np.exp(np.mean([np.log(a / b) for a, b in found]))
        report(name, f"{spread([difference(*pair) for pair in found])}; on average {bias:.3f}x")


if __name__ == "__main__":
    main()
