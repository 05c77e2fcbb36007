"""Uses a Ray cluster of two nodes, in the working directory. e2e/test_cluster.py starts it."""

import io
import json
import logging
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import psutil
import ray
import simdgym
import simdgym.ray
from ray.cluster_utils import Cluster
from sweep_support import CHAIN, QUICK, query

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


def resume_after_an_edit(servers):
    """The first call ends before its merge. Returns what the second logs."""
    Path("edited").mkdir()
    for name, text in {
        "a": CHAIN.format(1),
        "b": CHAIN.format(2),
        "c": "void loop(void) {!}",
    }.items():
        Path(f"edited/{name}.c").write_text(text)
    Path("b.sweep.part").write_text("mine")
    run = servers._run

    def interrupt_the_merge(commands, *rest):
        if Path("b.sweep") in commands:
            raise KeyboardInterrupt
        run(commands, *rest)

    with patch.object(servers, "_run", interrupt_the_merge), suppress(KeyboardInterrupt):
        servers.sweep("edited", "b.sweep", FLAGS, shards=2)
    for shard in Path().glob("b.sweep.shards*/*"):
        query(shard, "UPDATE measurements SET detail = 'kept'")
    Path("edited/a.c").write_text(CHAIN.format(3))
    log = io.StringIO()
    logging.getLogger("simdgym.ray").addHandler(logging.StreamHandler(log))
    servers.sweep("edited", "b.sweep", FLAGS, shards=2)
    return log.getvalue()


def start_a_private_server():
    """As an environment does that RLlib makes from its class."""
    with simdgym.Client() as client:
        client.server_info()


def stores_in(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("store.sqlite"))


def main():
    cluster, report = Cluster(), {}
    cluster.add_node(num_cpus=1, object_store_memory=STORE_BYTES, include_dashboard=False)
    doomed = cluster.add_node(num_cpus=1, object_store_memory=STORE_BYTES)
    ray.init(cluster.address)
    cache = Path(os.environ["XDG_CACHE_HOME"], "simdgym")
    ray.get(ray.remote(start_a_private_server).remote())
    report["a worker's store"] = stores_in(cache)
    simdgym.ray.Servers().close()
    report["default stores"] = stores_in(cache)
    report["mode"] = cache.stat().st_mode & 0o777
    with simdgym.ray.Servers(Path("store").absolute()) as servers, ThreadPoolExecutor() as pool:
        report["stores"] = stores_in("store")
        report["bad flag"] = refusal(servers.sweep, "set", "a.sweep", ["--grid", "huge"])
        sweeping = pool.submit(servers.sweep, "set", "a.sweep", FLAGS, shards=5)
        wait_until(lambda: any(Path().glob("a.sweep.shards*/*")) and commands_on(doomed), 120)
        cluster.remove_node(doomed, allow_graceful=False)
        report["killed midway"] = not sweeping.done()
        sweeping.result()
        report["again"] = refusal(servers.sweep, "set", "a.sweep")
        report["rllib"] = sample_with_rllib(servers)
        report["files"] = sorted(os.listdir())
        report["log"] = resume_after_an_edit(servers)
    ray.shutdown()
    cluster.shutdown()
    Path(sys.argv[1]).write_text(json.dumps(report))


if __name__ == "__main__":
    main()
