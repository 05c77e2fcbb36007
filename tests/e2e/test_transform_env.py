"""Episodes that transform nests, over gRPC and in Gymnasium."""

import re

import gymnasium
import numpy as np
import pytest
import simdgym
from example_support import run_example
from gymnasium.utils.env_checker import check_env
from simdgym.v1 import episode_pb2, gym_pb2

from support import Result, add

# A sum down the columns, a recurrence that forbids an interchange, and a loop with no model.
THREE_NESTS = """\
float a[99][64], total[64];
int b[40][400], c[999];
void init(void) { for (int i = 0; i < 99 * 64; i++) a[i / 64][i % 64] = 1.0f / (i % 7 + 1); }
void loop(void) {
  for (int j = 0; j < 64; j++)
    for (int i = 0; i < 99; i++) total[j] += a[i][j];
  for (int y = 1; y < 40; y++)
    for (int x = 0; x < 399; x++) b[y][x] = b[y - 1][x + 1] + x;
  for (int i = 0; i < 999; i++) { int* p = c; p += i; *p ^= 5 * i; }
}
"""
COLUMNS = THREE_NESTS[: THREE_NESTS.index("  for (int y")] + "}\n"
SWAP = "interchange(L1, L0)"


@pytest.fixture
def make(server, tmp_path):
    made = []

    def make_env(source=THREE_NESTS, **arguments):
        (tmp_path / "a.c").write_text(source)
        arguments = {"observation": "features", "budget_ms": 2, **arguments}
        made.append(simdgym.TransformEnv(tmp_path / "a.c", server.address, **arguments))
        return made[-1]

    yield make_env
    for env in made:
        env.close()


def allowed(env):
    return {name for name, flag in zip(env.actions, env.action_masks(), strict=True) if flag}


def test_an_episode_transforms_each_loop_and_then_chooses_its_factors(make):
    env = make()
    _, info = env.reset()
    places, total = [], 0
    for action in (SWAP, "jam(L1, 4)", "next", "next", (4, 2), "next", (2, 1)):
        places.append((info["stage"], info["line"], info["levels"]))
        _, reward, is_over, _, info = env.step(action)
        total += reward
        assert (info["refusal"], info["outcome"]) == ("", "OK")
    assert places == [
        ("TRANSFORMING", 6, ("i", "j")),
        ("TRANSFORMING", 6, ("j", "i")),
        ("TRANSFORMING", 6, ("j", "i")),
        ("TRANSFORMING", 8, ("x", "y")),
        ("NEW_LOOPS", 6, ("j", "i")),
        ("OLD_LOOPS", 8, ()),
        ("OLD_LOOPS", 9, ()),
    ]
    assert is_over
    assert info["schedule"] == "nest 0: interchange(j, i); jam(i, 4); vectorize(j, 4, 2)"
    assert (info["new_loops"][0].applied, info["loops"][2].applied) == ((4, 2), (2, 1))
    assert total == pytest.approx(max(1 - 1 / info["speedup"], -9))


def test_masks_allow_only_what_keeps_the_bits(make):
    env = make()
    env.reset()
    assert {"next", "end", SWAP, "jam(L1, 4)"} <= allowed(env)
    assert not {"jam(L2, 2)", "distribute(L0)", "vectorize(L0, 4, 1)"} & allowed(env)
    env.step("jam(L1, 2)")
    assert SWAP not in allowed(env)  # A jam comes last.
    env.step("next")
    assert SWAP not in allowed(env)
    env.step("skew(L0, L1)")
    assert SWAP in allowed(env)
    env.step("next")
    # The first loop still adds up a column.
    assert allowed(env) == {"next", "end", "vectorize(L0, 1, 1)"}


def test_a_loop_is_jammed_only_once(make):
    env = make(COLUMNS)
    for jam in ("jam(L1,4)", "jam(L1, 4, 16)"):
        env.reset()
        assert env.step(jam)[4]["refusal"] == ""
        assert "jam(L1, 2)" not in allowed(env)


def test_a_forbidden_action_changes_nothing_and_uses_up_a_step(make):
    env = make()
    env.reset()
    env.step("next")
    for line in (8, 8, 8, 8, 8, 6):
        _, reward, _, _, info = env.step(SWAP)
        assert (reward, info["schedule"], info["line"]) == (0, "", line)
        assert "the write of 'b[y][x]' at line 8 must stay before" in info["refusal"]


def test_the_reward_can_come_only_at_the_end(make):
    env = make(reward="end")
    env.reset()
    _, reward, _, _, info = env.step(SWAP)
    assert (reward, "speedup" in info) == (0, False)
    _, reward, is_over, _, info = env.step("end")
    assert (is_over, info["stage"]) == (True, "OVER")
    assert reward == pytest.approx(max(1 - 1 / info["speedup"], -9))
    assert reward != 0


def test_observations_show_the_nest_as_it_now_stands(make):
    def before_and_after(observation):
        env = make(observation=observation, render_mode="ansi")
        first, _ = env.reset()
        env.step(SWAP)
        second, *_ = env.step("jam(L1, 8)")
        assert second in env.observation_space
        assert "schedule: nest 0: interchange(j, i); jam(i, 8)" in env.render()
        return first, second

    first, second = (
        dict(zip(simdgym.TRANSFORM_FEATURE_NAMES, each, strict=True))
        for each in before_and_after("features")
    )
    for name in ("L0.reads.other", "carries_dependence", "float_reductions"):
        assert first[name] > 0 == second[name]
    for name in ("L1.jam", "L0.writes.unit", "float_adds"):
        assert second[name] > first[name]

    adds = [
        np.sum(graph.nodes[graph.nodes[:, 2] == 1, 1] == simdgym.NODE_TEXTS.index("fadd"))
        for graph in before_and_after("graph")
    ]
    assert adds[1] >= 8 > adds[0] > 0

    first, second = before_and_after("source")
    assert first.endswith("line 6 of the original, L0 = i, L1 = j\n")
    assert "a[i + 7][j]" in second
    assert "a[i + 7][j]" not in first


@pytest.mark.filterwarnings("ignore:.*spec")
def test_it_passes_gymnasiums_checker(server):
    dataset = "builtin/nests/transpose"
    with gymnasium.make(
        "simdgym/Transform-v0", dataset=dataset, server=server.address, observation="features"
    ) as env:
        check_env(env.unwrapped, skip_render_check=True)


def test_random_allowed_actions_are_never_refused_and_keep_the_bits(server):
    names = ["flat_product", "relax_in_place", "flux_then_update", "first_above"]
    envs = gymnasium.make_vec(
        "simdgym/Transform-v0",
        3,
        dataset=[f"builtin/nests/{name}" for name in names],
        server=server.address,
        observation="source",
        budget_ms=1,
    )
    envs.action_space.seed(0)
    _, info = envs.reset(seed=0)
    schedules, ends = set(), 0
    for _ in range(10):
        assert (info["action_mask"] == envs.action_masks()).all()
        _, _, ended, _, info = envs.step(envs.action_space.sample(mask=tuple(info["action_mask"])))
        for member, is_over in enumerate(ended):
            last = info["final_info"] if is_over else info
            assert (last["refusal"][member], last["outcome"][member]) == ("", "OK")
            assert not last["reorders_fp"][member]
            schedules.add(last["schedule"][member])
        ends += ended.sum()
    envs.close()
    assert len(schedules) > 8
    assert ends > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"grid": "wide"}, "the grid 'full' or 'paper'"),
        ({"reward": "never"}, "reward='never' is not valid"),
        ({"observation": "index"}, "observation='index' is not valid"),
    ],
)
def test_bad_arguments_are_named(make, arguments, message):
    with pytest.raises(simdgym.BadInputError, match=message):
        make(**arguments)


def test_a_bad_action_leaves_the_episode_as_it_was(make):
    env = make(COLUMNS)
    env.reset()
    for action in ("jam(i, 2)", len(env.actions), -1, (3, 1)):
        with pytest.raises(simdgym.BadInputError):
            env.step(action)
    assert env.step(SWAP)[4]["schedule"] == "nest 0: interchange(j, i)"


def test_over_grpc_an_episode_is_its_message(client, tmp_path):
    space = client.describe_actions("paper", transforms=True)
    swap = {"index": len(space.actions) + [*space.transformations].index(SWAP)}
    settings = {"mode": "TRANSFORM", "grid": "PAPER", "measure": {"budget_ms": 1}}
    start = client.reset(
        gym_pb2.ResetRequest(kernel=add(client, tmp_path, COLUMNS), settings=settings)
    )
    assert start.focus.choices[swap["index"]].step == "interchange(j, i)"
    step = gym_pb2.StepRequest(episode=start.episode, action=swap)
    forks = [client.step(step) for _ in range(2)]
    assert forks[0].episode.schedule == forks[1].episode.schedule == "nest 0: interchange(j, i)"
    assert (forks[1].result.outcome, forks[1].result.origin) == (Result.OK, Result.STORED)
    seen = client.observe(gym_pb2.ObserveRequest(episode=forks[0].episode, observe={"graph": True}))
    assert seen.graph.marked_loops == forks[0].episode.next_loops != []

    old_loop = {"stage": episode_pb2.Cursor.OLD_LOOPS, "position": 7}
    for change in (
        {"progress": {"cursor": {"nest": 5}}},
        {"progress": {"cursor": {"nest": -1}}},
        {"progress": {"cursor": {"position": -3}}},
        {"progress": {"cursor": {"stage": 9}}},
        {"progress": {"cursor": old_loop}},
        {"progress": {"steps_left": 99}},
        {"progress": {"transformations": "jam(q, 2)"}, "schedule": "jam(q, 2)"},
        {"total_reward": 7},
        {"done": True},
    ):
        step.episode.CopyFrom(start.episode)
        step.episode.MergeFrom(episode_pb2.Episode(**change))
        with pytest.raises(simdgym.BadInputError):
            client.step(step)


def test_the_example_trains_and_scores(server, tmp_path):
    for name in ("a.c", "b.c"):
        (tmp_path / name).write_text(COLUMNS)
    kernels = [("a.c", "train"), ("b.c", "test")]
    manifest = (f'[[kernel]]\nsources = ["{name}"]\nsplit = "{split}"\n' for name, split in kernels)
    (tmp_path / "simdgym.toml").write_text("".join(manifest))
    words = ["--dataset", "simdgym.toml", "--server", server.address, "--steps", 8]
    output = run_example("transform_ppo", tmp_path, *words)
    assert float(re.search(r"geometric mean: (\S+)x", output)[1]) > 0
