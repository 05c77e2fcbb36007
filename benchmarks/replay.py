"""The replay's rate, and what a graph costs on its way to Python."""

import random
import tempfile

import gymnasium
import numpy as np
import simdgym
from common import draw_cases, kernel_names, new_server, report, timed
from gymnasium import spaces
from simdgym.observations._graph import KernelGraph
from simdgym.v1 import gym_pb2

MEMBERS = 256
REPLAY_STEPS = 20
GRAPH_REPEATS = 20


def replay_rate(rng: random.Random) -> None:
    """Each live step is on a warm kernel and compiles; a stretch of replay follows it."""
    envs = gymnasium.make_vec("simdgym/Replay-v0", MEMBERS, observation="features")
    envs.reset(seed=rng.randrange(1 << 32))
    live_seconds, replay_seconds = [], []
    with (
        tempfile.TemporaryDirectory() as store,
        gymnasium.make(
            "simdgym/Vectorize-v0", observation="features", episodes="kernel", store=store
        ) as env,
    ):
        for case in (case for case in draw_cases(1, rng) if case.action != 0):
            env.reset(options={"kernel": case.kernel})
            env.step(0)
            env.reset(options={"kernel": case.kernel})
            live_seconds.append(timed(env.step, case.action)[0])
            for _ in range(REPLAY_STEPS):
                replay_seconds.append(timed(envs.step, envs.action_space.sample())[0] / MEMBERS)
    for name, typical in (("median", np.median), ("mean", np.mean)):
        live, replay = 1 / typical(live_seconds), 1 / typical(replay_seconds)
        report(
            f"Replay with {MEMBERS} members and `features`, by the {name}",
            f"{replay / live:,.0f}x: {replay:,.0f} steps a second against {live:.1f} new live ones",
        )


def fetch_graph(client: simdgym.Client, request: gym_pb2.ObserveRequest) -> spaces.GraphInstance:
    graph = client.observe(request).graph
    return KernelGraph(graph).marking(graph.marked_loops, tokens=False)


def graph_cost() -> None:
    empty, fetched, kept = [], [], []
    with new_server() as client, tempfile.TemporaryDirectory() as store:
        env = simdgym.VectorizeEnv(store=store)
        for kernel in kernel_names():
            request = gym_pb2.ObserveRequest(kernel={"kernel": kernel}, observe={"graph": True})
            fetch_graph(client, request)
            env.reset(options={"kernel": kernel})
            for _ in range(GRAPH_REPEATS):
                empty.append(timed(client.server_info)[0])
                fetched.append(timed(fetch_graph, client, request)[0])
                kept.append(timed(lambda k=kernel: env.reset(options={"kernel": k}))[0])
        env.close()
    empty_us = 1e6 * np.median(empty)
    for figure, seconds in (
        ("A graph from the server's cache, as arrays", fetched),
        ("A reset with a graph that the environment has seen", kept),
    ):
        microseconds = 1e6 * np.median(seconds)
        ratio = microseconds / empty_us
        report(
            figure, f"{ratio:.2f}x an empty call: {microseconds:.0f} us against {empty_us:.0f} us"
        )


def run(rng: random.Random) -> None:
    replay_rate(rng)
    graph_cost()
