"""Uses a Ray cluster of two nodes, in the working directory. test_cluster.py starts it."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import ray
import simdgym
import simdgym.ray
from ray.cluster_utils import Cluster
from sweep_support import QUICK

from support import wait_until

FLAGS = [str(word) for word in QUICK]
STORE_BYTES = 100 << 20


def commands_on(node):
    found = []
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    for child in raylet.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            found += [child] if child.name() == "simdgym" else []
    return found


def refusal(call, *arguments):
    try:
        call(*arguments)
    except simdgym.BadInputError as error:
        return str(error)


def sample_with_rllib(servers):
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.env.env_runner_group import EnvRunnerGroup

    ray.tune.register_env("live", servers.make_env)
    settings = {"dataset": "builtin/dot", "observation": "features", "budget_ms": 1}
    config = PPOConfig().environment("live", env_config=settings).env_runners(num_env_runners=1)
    runners = EnvRunnerGroup(config=config, local_env_runner=False)
    [outcomes] = runners.foreach_env_runner(
        lambda runner: [each.get_infos(-1)["outcome"] for each in runner.sample(num_episodes=4)],
        local_env_runner=False,
    )
    runners.stop()
    return outcomes


def main():
    cluster, report = Cluster(), {}
    cluster.add_node(num_cpus=1, object_store_memory=STORE_BYTES, include_dashboard=False)
    doomed = cluster.add_node(num_cpus=1, object_store_memory=STORE_BYTES)
    ray.init(cluster.address)
    with simdgym.ray.Servers(Path("store").absolute()) as servers, ThreadPoolExecutor() as pool:
        report["bad flag"] = refusal(servers.sweep, "set", "a.sweep", ["--grid", "huge"])
        sweeping = pool.submit(servers.sweep, "set", "a.sweep", FLAGS, shards=5)
        wait_until(lambda: any(Path().glob("a.sweep.shards*/*")) and commands_on(doomed), 120)
        cluster.remove_node(doomed, allow_graceful=False)
        report["killed midway"] = not sweeping.done()
        sweeping.result()
        report["again"] = refusal(servers.sweep, "set", "a.sweep")
        report["rllib"] = sample_with_rllib(servers)
    report["files"] = sorted(os.listdir())
    ray.shutdown()
    cluster.shutdown()
    Path(sys.argv[1]).write_text(json.dumps(report))


if __name__ == "__main__":
    main()
