"""simdgym/Vectorize-v0."""

import pickle

import gymnasium
import numpy as np
import pytest
import simdgym
from gymnasium.utils.env_checker import check_env

from support import CODELET, FORMS, needs_clang_22

MARKED, TRIP_COUNT = 2, 3


@pytest.fixture
def make(server):
    made = []

    def make_env(**arguments):
        made.append(
            gymnasium.make("simdgym/Vectorize-v0", server=server.address, budget_ms=5, **arguments)
        )
        return made[-1]

    yield make_env
    for env in made:
        env.close()


@pytest.mark.filterwarnings("error")
def test_check_env_passes_with_the_defaults():
    with gymnasium.make("simdgym/Vectorize-v0") as env:
        check_env(env.unwrapped)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "arguments",
    [
        *FORMS,
        {"observation": "index", "episodes": "kernel", "grid": "paper"},
        {"observation": "index", "episodes": "loop", "render_mode": "ansi"},
    ],
    ids=str,
)
def test_check_env_passes_for_every_form_and_mode(make, arguments):
    check_env(make(**arguments).unwrapped)


def test_the_mark_moves_from_loop_to_loop(make):
    env = make(dataset="builtin/variance")
    first, info = env.reset()
    assert (info["kernel"], info["next_loop"]) == ("builtin/variance", 0)
    second, reward, terminated, truncated, info = env.step(np.int64(12))
    assert (terminated, truncated, info["loop"], info["applied_width"]) == (False, False, 0, 4)
    assert reward == pytest.approx(1 - 1 / info["speedup"])
    last, _, terminated, _, _ = env.step(0)
    assert terminated
    marks = [graph.nodes[:, MARKED] for graph in (first, second, last)]
    assert [bool(mark.any()) for mark in marks] == [True, True, False]
    assert not (marks[0] & marks[1]).any()
    assert set(first.nodes[marks[0] == 1, TRIP_COUNT]) == {1500}
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_a_seed_fixes_the_order_of_kernels(make):
    def order(seed):
        env = make()
        return [env.reset(seed=seed if i == 0 else None)[1]["kernel"] for i in range(6)]

    assert order(3) == order(3) != order(4)


def test_a_users_programs_reach_a_separate_server(make, cli):
    codelet = cli.folder / cli.write("codelet.c", CODELET)
    main = cli.folder / cli.write("main.c", "void loop(void); int main(void) { loop(); }")
    env = make(dataset=[codelet, simdgym.Program(codelet, "loop", [main, "-DUNUSED"])])
    for position, name in enumerate(["codelet", "codelet:loop"]):
        assert env.reset(options={"kernel": position})[1]["kernel"] == name
        assert env.step(7)[4]["outcome"] == "OK"


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ({"observation": "picture"}, {}, "observation='picture' is not valid"),
        ({"fp": "sloppy"}, {}, "use one of pragma, strict, fast"),
        ({"dataset": []}, {}, "empty"),
        ({"dataset": "nothing.c"}, {}, "cannot read"),
        ({"penalty": 1}, {}, "penalty"),
        ({}, {"kernel": "builtin/nothing"}, "no kernel"),
        ({}, {"kernal": 0}, "unknown options"),
        ({}, {"loop": 0}, "needs episodes='loop'"),
        ({"episodes": "loop"}, {"loop": "first"}, "not the index of a loop"),
        ({"episodes": "loop"}, {"loop": 77}, "no loop 77"),
        ({"split": "training"}, {}, "its splits are test, train, validation"),
        ({"observation": "features", "tokens": True}, {}, "tokens belong"),
        ({"observation": "padded", "max_nodes": 9}, {}, r"has \d+ nodes .* raise max_nodes=9"),
        ({"observation": "padded", "max_edges": 9}, {}, "max_edges=9"),
    ],
)
def test_bad_arguments_name_their_cause(make, arguments, options, message):
    with pytest.raises(simdgym.BadInputError, match=message):
        make(**arguments).reset(options=options)


def test_a_bad_action_leaves_the_episode_as_it_was(make):
    env = make(dataset="builtin/dot")
    env.reset()
    with pytest.raises(simdgym.BadInputError, match="action 36"):
        env.step(36)
    with pytest.raises(simdgym.BadInputError, match="not an integer"):
        env.step(1.5)
    assert env.step(1)[2]


def test_a_pickled_environment_goes_on_with_its_episode(make):
    env = make(dataset="builtin/variance")
    env.reset(seed=1)
    env.step(12)
    with pickle.loads(pickle.dumps(env)) as copy:
        (_, reward, terminated, _, info), theirs = copy.step(12), env.step(12)
    assert (terminated, info["loop"], reward) == (True, 1, theirs[1])


def test_the_picture_shows_each_loop_and_the_result(make):
    env = make(dataset="builtin/variance", render_mode="ansi")
    env.reset()
    speedup = env.step(12)[4]["speedup"]
    title, first, first_source, second, _ = env.render().splitlines()
    assert title == f"builtin/variance: {speedup:.3f}x"
    assert first.endswith(": width 4, interleave 2")
    assert first_source.lstrip().startswith("for (")
    assert (second[:8], second.endswith("to be decided now")) == ("> loop 1", True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_a_source_is_observed_alike_however_it_was_saved(make, cli, encoding):
    source = CODELET.replace("+ 1;", "+ 1; // caf\xe9 \x1b[2J")
    path = cli.folder / cli.write("my loop.c", source.replace("\n", "\r\n").encode(encoding))
    env = make(dataset=path, observation="source")
    text, _ = env.reset()
    assert text in env.observation_space
    escaped = CODELET.replace("+ 1;", r"+ 1; // caf\xe9 \x1b[2J")
    assert text == escaped + "\n// loop 0, line 4: to be decided now\n"


@needs_clang_22
def test_the_mask_leaves_out_what_the_compiler_refuses(make, cli):
    source = "int a[999]; void loop(void) { for (int i = 0; i < 990; i++) a[i + 4] = 3 * a[i]; }"
    env = make(dataset=cli.folder / cli.write("a.c", source))
    factors, followed = env.unwrapped.factors, [True]
    for action in range(1, len(factors)):
        mask = env.reset()[1]["action_mask"]
        info = env.step(action)[4]
        followed.append((info["applied_width"], info["applied_interleave"]) == factors[action])
    assert (mask.dtype, mask.tolist()) == (np.int8, followed)
    assert [factors[action] for action in mask.nonzero()[0]] == [(0, 0), (1, 1), (2, 1), (4, 1)]
