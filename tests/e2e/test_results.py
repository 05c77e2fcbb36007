"""What a result tells beside its reward, and where that arrives."""

import csv
import json
import subprocess

import numpy as np
import pytest
import simdgym
from basics import ROOT
from gymnasium.utils.env_checker import check_env
from simdgym._grid import Grid
from sweep_support import ACTIONS, QUICK, query

from support import CLANG, CODELET

TWO_LOOPS = """\
int a[1000], b[1000];
void loop(void) {
  for (int i = 0; i < 1000; i++) a[i] = 3 * b[i] + i;
  for (int i = 1; i < 1000; i++) b[i] = b[i - 1] * 3 + 1;
}
"""


@pytest.fixture
def make(server, cli):
    path = cli.folder / cli.write("two.c", TWO_LOOPS)
    return lambda **arguments: simdgym.VectorizeEnv(path, server.address, budget_ms=5, **arguments)


@pytest.mark.parametrize("name", ["full", "paper"])
def test_the_packages_grids_are_the_servers(cli, name):
    kept = json.loads((ROOT / f"python_bindings/simdgym/grids/{name}.json").read_text())
    assert kept == cli.json("actions", "--grid", name)


def test_the_assembly_is_the_code_whose_size_is_given(cli):
    result = cli.step_source(CODELET, 4, 2, "--assembly")
    subprocess.run(
        [CLANG, "-c", cli.write("a.s", result["assembly"].encode())], cwd=cli.folder, check=True
    )
    sections = subprocess.check_output(["size", "-A", "a.o"], cwd=cli.folder, text=True)
    sizes = [int(line.split()[1]) for line in sections.splitlines() if line.startswith(".text")]
    assert result["code_size"] == sum(sizes) > 0
    stored = cli.step_source(CODELET, 4, 2)
    assert (stored["assembly"], stored["remarks"]) == ("", [])
    assert stored["compile_ms"] == result["compile_ms"] > 0


def test_an_info_tells_of_every_loop(make):
    with make(episodes="kernel", observation="features") as env:
        env.reset()
        info = env.step((4, 2))[4]
    first, second = info["loops"]
    assert first == simdgym.LoopInfo(0, 3, (4, 2), (4, 2), "", False)
    assert (second.line, second.requested, second.applied) == (4, (4, 2), (1, 1))
    assert second.reason
    assert info["code_size"] > 0 < info["compile_ms"]


def test_texts_come_before_any_action_and_after_each(make):
    with make(observation="features", assembly=True, remarks=True) as env:
        _, before = env.reset()
        after = env.step((2, 1))[4]
        check_env(env, skip_render_check=True)
    assert "loop:" in before["assembly"] != after["assembly"]
    assert "loop 1, line 4: loop not vectorized" in before["remarks"]
    wanted = "loop 0, line 3: vectorized loop (vectorization width: 2, interleaved count: 1)"
    assert (wanted in before["remarks"], wanted in after["remarks"]) == (False, True)


def test_a_graph_shows_the_decisions_so_far(make):
    with make(observation="graph", decisions=True) as env:
        before, _ = env.reset()
        between = env.step((4, 2))[0]
        after = env.step((8, 1))[0]
        assert all(each in env.observation_space for each in (before, between, after))
    first, second = before.nodes[:, 2] == 1, between.nodes[:, 2] == 1
    assert not before.nodes[:, 4:].any()
    assert (between.nodes[:, 4:] == np.outer(first, [1, 4, 2])).all()
    assert (after.nodes[second, 4:] == [1, 1, 1]).all()
    assert simdgym.to_networkx(after).nodes[int(first.argmax())]["applied"] == [4, 2]


def test_features_show_the_decisions_so_far(make):
    with make(observation="features", decisions=True) as env, make(observation="features") as plain:
        share = plain.reset()[0][-1]
        assert env.reset()[0][-3:].tolist() == [0, 0, 0]
        seen = env.step((4, 2))[0]
        assert seen in env.observation_space
        assert seen[:-3].tolist() == plain.step((4, 2))[0].tolist()
    assert seen[-3:] == pytest.approx([share, np.log(5) / np.log(65), np.log(3) / np.log(17)])


def test_a_sweep_keeps_all_that_a_step_tells(cli, make):
    cli.output("sweep", "two.c", "--out", "a.sweep", "--assembly", "--remarks", *QUICK)
    path, texts = cli.folder / "a.sweep", {"assembly": True, "remarks": True}
    replay, frame = simdgym.ReplayEnv(path, "features", **texts), simdgym.read_sweep(path)
    with make(episodes="kernel", observation="features", grid="paper", **texts) as live:
        for action in (0, 1, 12, *frame.action[frame.best]):
            assert replay.reset()[1]["assembly"] == live.reset()[1]["assembly"]
            stored, stepped = replay.step(action)[4], live.step(action)[4]
            assert stored.keys() == stepped.keys()
            assert stored["loops"] == stepped["loops"]
            for key in ("assembly", "remarks", "code_size"):
                assert frame[key][action] == stored[key] == stepped[key]
    loops = simdgym.read_sweep(path, each_loop=True).query("action == 12")
    assert loops[["line", "applied_width"]].to_numpy().tolist() == [[3, 4], [4, 1]]
    cli.output("export", path, "--out", "a.csv")
    rows = csv.DictReader((cli.folder / "a.csv").read_text().splitlines())
    assert [int(row["code_size"]) for row in rows] == frame.code_size.tolist()
    with pytest.raises(simdgym.BadInputError, match="sweep with --remarks"):
        simdgym.ReplayEnv(remarks=True)


def test_a_sweep_goes_by_its_own_description_of_its_actions(cli, client):
    words = ["sweep", cli.write("a.c", CODELET), "--out", "a.sweep", *QUICK]
    cli.output(*words)
    path, other = cli.folder / "a.sweep", client.describe_actions("paper")
    other.actions[ACTIONS - 1].factors.width = 32
    query(path, "UPDATE action_space SET description = ?", other.SerializeToString())
    assert simdgym.ReplayEnv(path).factors == Grid(other).factors
    assert "has other actions" in cli.refusal(*words)
    query(path, "UPDATE action_space SET description = x''")
    assert "does not describe its actions" in cli.refusal("eval", path)
    with pytest.raises(simdgym.BadInputError, match="does not describe its actions"):
        simdgym.ReplayEnv(path)


@pytest.mark.parametrize("episodes", ["kernel", "loop"])
def test_python_scores_as_the_command_does(cli, episodes, tmp_path):
    path = tmp_path / "a.sweep"
    path.write_bytes(simdgym.BUILTIN_SWEEP.read_bytes())
    query(path, "UPDATE measurements SET outcome = 'CRASHED', speedup = 0 WHERE action % 9 = 8")
    env, random, rows = (
        simdgym.ReplayEnv(path, "index", episodes=episodes),
        np.random.default_rng(0),
        [],
    )

    def policy(_, info):
        action = random.choice(36) if random.random() < 0.7 else 0
        rows.append(f"{info['kernel']},{info['next_loop'] if episodes == 'loop' else ''},{action}")
        return action

    score = vars(simdgym.score(env, policy)).copy()
    cli.write("mine.csv", "\n".join(["kernel,loop,action", *rows]))
    *_, oracle, mine = cli.json("eval", path, "--mode", episodes, "--actions", "mine.csv")[
        "policies"
    ]
    assert (score.pop("count"), score.pop("oracle_speedup")) == (
        len(rows),
        pytest.approx(oracle["speedup"]),
    )
    assert score == pytest.approx({name: mine[name] for name in score})
    assert score["failures"] > 0


def test_an_ambiguous_name_comes_with_its_candidates(client, cli):
    source = "void f(int* a) { for (int i = 0; i < 99; i++) a[i]++; }\nvoid f(char* a) { *a = 0; }"
    program = simdgym.Program(cli.folder / cli.write("a.cc", source), "f")
    with pytest.raises(simdgym.BadInputError) as raised:
        client.add_kernel(program)
    assert raised.value.candidates == ("_Z1fPi", "_Z1fPc")
