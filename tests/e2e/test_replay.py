"""simdgym/Replay-v0, and sweeps as data frames."""

import pickle
import shutil

import gymnasium
import numpy as np
import pytest
import simdgym
from gymnasium.utils.env_checker import data_equivalence
from sweep_support import ACTIONS, QUICK, SUM, query

from support import CODELET, FORMS, Cli, Server, needs_clang_22

TWO_LOOPS = CODELET.replace("+ 1;\n", "+ 1;\n  for (int i = 4; i < 999; i++) b[i] += b[i - 4];\n")


def replay(**arguments):
    return gymnasium.make("simdgym/Replay-v0", **arguments).unwrapped


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """A folder, its sweep in kernel mode, and the server whose store that filled."""
    folder = tmp_path_factory.mktemp("swept")
    with Server(folder / "server") as server:
        cli = Cli(folder, "--server", server.address)
        for name, source in {
            "sum": SUM,
            "two": TWO_LOOPS,
            "included": '#include "sum.h"\nvoid loop(void) { in_header(); }',
            "wrong": "void loop(void) { ! }",
        }.items():
            cli.write(f"kernels/{name}.c", source)
        cli.write("kernels/sum.h", SUM.replace("void loop(", "static void in_header("))
        name = "my #1 100%?.sweep"
        cli.output("sweep", "kernels", "--out", name, "--grid", "paper", "--observe", "graph,ir")
        yield folder / "kernels", folder / name, server


@pytest.fixture
def copy(swept, tmp_path):
    return shutil.copy(swept[1], tmp_path / "copy.sweep")


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_replay_agrees_with_live_steps_from_the_store(swept, form):
    folder, sweep, server = swept
    replayed = replay(sweep=sweep, **form)
    with simdgym.VectorizeEnv(
        folder, server.address, episodes="kernel", grid="paper", **form
    ) as live:
        assert (live.observation_space, live.action_space, live.kernels) == (
            replayed.observation_space,
            replayed.action_space,
            {**replayed.kernels, 3: "wrong"},
        )
        for kernel, action in [(k, a) for k in replayed.kernels.values() for a in range(ACTIONS)]:
            first, second = (
                (env.reset(options={"kernel": kernel}), env.step(action))
                for env in (live, replayed)
            )
            assert first[1][4]["origin"] != "MEASURED"
            assert data_equivalence(first, second, exact=True), (kernel, action)
    assert query(sweep, "SELECT 1 FROM measurements WHERE confirmed")


@pytest.mark.parametrize("episodes", ["kernel", "loop"])
def test_a_seed_draws_what_it_draws_live(server, episodes):
    arguments = {"observation": "index", "episodes": episodes, "split": "test"}

    def draws(env):
        return [env.reset(seed=5 if i == 0 else None)[0].tolist() for i in range(12)]

    with simdgym.VectorizeEnv(server=server.address, **arguments) as live:
        assert draws(live) == draws(replay(**arguments))


def test_the_shipped_sweep_is_small_and_of_todays_corpus(client):
    assert simdgym.BUILTIN_SWEEP.stat().st_size < 5_000_000
    rows = query(simdgym.BUILTIN_SWEEP, "SELECT name, id, split FROM kernels ORDER BY position")
    assert rows == [(kernel.name, kernel.id, kernel.split) for kernel in client.list_kernels()]
    assert all(replay(observation="index").facts[name] for name in ("cpu", "cpu_identity"))


def test_noise_has_the_spread_of_the_interval(copy):
    query(copy, "UPDATE measurements SET speedup = 2, speedup_low = 1.6, speedup_high = 2.5")
    envs = simdgym.ReplayVectorEnv(20_000, sweep=copy, observation="index", noise=True)
    envs.reset(seed=0)
    speedups = 1 / (1 - envs.step(np.full(20_000, 7))[1])
    assert np.percentile(speedups, [2.5, 50, 97.5]) == pytest.approx([1.6, 2, 2.5], rel=0.01)


@pytest.mark.parametrize("noise", [False, True])
@needs_clang_22
def test_failures_and_slow_results_earn_the_penalty(copy, noise):
    zeros = "speedup = 0, speedup_low = 0, speedup_high = 0"
    query(copy, f"UPDATE measurements SET outcome = 'CRASHED', {zeros} WHERE action = 3")
    query(copy, "UPDATE measurements SET speedup = 0.01 WHERE action = 4")
    env = replay(sweep=copy, penalty=-2, noise=noise)
    for action, outcome in [(3, "CRASHED"), (4, "OK")]:
        env.reset(seed=0)
        _, reward, _, _, info = env.step(action)
        assert (reward, info["outcome"]) == (-2, outcome)


def test_a_pickled_replay_needs_no_file(copy):
    env = replay(sweep=copy, noise=True)
    env.reset(seed=3)
    copy.unlink()
    twin = pickle.loads(pickle.dumps(env))
    assert data_equivalence((twin.step(12), twin.reset()), (env.step(12), env.reset()), exact=True)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ({"episodes": "loop"}, {}, "holds no loop episodes; `simdgym sweep --mode loop`"),
        ({"episodes": "sequential", "remarks": True}, {}, "no remarks for sequential"),
        ({"decisions": True, "observation": "features"}, {}, "only with episodes='sequential'"),
        ({"kernels": ["nowhere"]}, {}, "has the name 'nowhere'"),
        ({"grid": "full"}, {}, "measured with grid='paper', not 'full'"),
        ({"grid": "huge"}, {}, "use one of full, paper"),
        ({"fp": "strict"}, {}, "measured with fp='pragma'"),
        ({"target": "x86-64"}, {}, "not 'x86-64'"),
        ({"split": "dev"}, {}, "no kernel in split='dev'"),
        ({"penalty": 1}, {}, "penalty"),
        ({}, {"kernel": "wrong"}, "no results for wrong: .*error"),
        ({}, {"kernel": "nothing"}, "no kernel 'nothing'"),
        ({}, {"loop": 0}, "needs episodes='loop'"),
    ],
)
def test_what_the_sweep_does_not_hold_is_refused(swept, arguments, options, message):
    with pytest.raises(simdgym.BadInputError, match=message):
        replay(sweep=swept[1], **arguments).reset(options=options)


def test_a_missing_observation_says_how_to_add_it(cli):
    cli.output("sweep", cli.write("a.c", CODELET), "--out", "a.sweep", *QUICK)
    with pytest.raises(simdgym.BadInputError, match="`simdgym observe SWEEP --observe ir` adds"):
        replay(sweep=cli.folder / "a.sweep", observation="ir")
    cli.output("observe", "a.sweep", "--observe", "ir")
    assert "define " in replay(sweep=cli.folder / "a.sweep", observation="ir").reset()[0]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "No such file"),
        (lambda path: path.write_text("kernel,vf,if\n" * 99), "not a database"),
        (lambda path: path.write_bytes(b""), "holds no sweep"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "malformed"),
        (lambda path: query(path, "PRAGMA user_version = 2"), "format version 2"),
        (lambda path: query(path, "DELETE FROM measurements WHERE action = 5"), "damaged"),
        (lambda path: query(path, "UPDATE observations SET value = x'ff'"), "cannot read"),
    ],
)
def test_a_file_that_is_no_whole_sweep_is_refused(copy, damage, message):
    damage(copy)
    with pytest.raises(simdgym.BadInputError, match=message):
        replay(sweep=copy)


def test_a_sweep_opens_as_a_data_frame(swept):
    frame = simdgym.read_sweep(swept[1])
    assert frame.kernel.tolist() == sorted(["included", "sum", "two"] * ACTIONS)
    best = query(swept[1], "SELECT kernel, width, speedup FROM measurements WHERE best")
    assert [*frame[frame.best][["kernel", "width", "speedup"]].itertuples(False, None)] == best
    assert frame.attrs["grid"] == "paper"
