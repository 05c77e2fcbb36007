"""What the server says of each action's machine code."""

import re

import numpy as np
import pytest
import simdgym
from simdgym.v1 import gym_pb2
from sweep_support import QUICK

from support import add

# With SSE2, whatever the CPU.
TARGET = "x86-64"
SOURCE = """\
float x[4099], y[4099], sum;
int n = 4099;
void loop(void) {
  float s = 0;
  for (const float *p = x, *end = x + n; p != end; p++) s += *p;
  sum = s;
  for (int i = 0; i < n; i += 2) y[i] = x[i] * 3;
}
"""


@pytest.fixture(scope="module")
def observe(client, tmp_path_factory):
    kernel = {
        "kernel": add(client, tmp_path_factory.mktemp("k"), SOURCE),
        "compile": {"target": TARGET},
    }

    def ask(*pairs, variant=None, **parts):
        candidates = [{"width": width, "interleave": interleave} for width, interleave in pairs]
        observe = {"candidates": candidates, **parts}
        return client.observe(
            gym_pb2.ObserveRequest(kernel=kernel, variant=variant, observe=observe)
        )

    return ask


@pytest.mark.parametrize("pair", [(4, 1), (4, 2), (2, 1), (8, 4)], ids=str)
def test_a_pass_does_the_iterations_that_were_asked_for(observe, pair):
    [candidate] = observe(pair).candidates
    assert [loop.main.iterations for loop in candidate.loops] == [pair[0] * pair[1]] * 2
    assert all(loop.HasField("rest") and loop.around.instructions for loop in candidate.loops)


@pytest.mark.parametrize("count", [8000, 8008, 8024, 7968, 8191])
def test_a_loop_is_found_however_it_is_unrolled(client, tmp_path, count):
    source = f"int x[{count}]; void loop(void) {{ for (int i = 0; i < {count}; i++) x[i] += 3; }}"
    kernel = {"kernel": add(client, tmp_path, source), "compile": {"target": "x86-64-v2"}}
    pairs = [{"width": width, "interleave": 2} for width in (1, 2, 4)]
    seen = client.observe(gym_pb2.ObserveRequest(kernel=kernel, observe={"candidates": pairs}))
    for candidate in seen.candidates:
        main = candidate.loops[0].main
        assert main.iterations >= 2 * candidate.factors.width
        assert main.iterations / 4 <= main.stores <= main.iterations


def test_a_sums_chain_and_loads_follow_its_factors(observe):
    scalar, one, four, huge = (
        c.loops[0].main for c in observe((1, 1), (4, 1), (4, 4), (64, 4)).candidates
    )
    latency = one.chain_cycles
    assert 2 <= latency <= 5
    assert (four.chain_cycles, scalar.chain_cycles >= latency * scalar.iterations) == (
        latency,
        True,
    )
    assert (scalar.loads, one.loads, four.loads) == (scalar.iterations, 1, 4)
    assert (four.stores, four.spills, huge.spills > 32) == (0, 0, True)
    assert one.unit_decicycles < four.unit_decicycles < huge.unit_decicycles


def test_the_count_is_the_assemblys(observe):
    variant = {"hints": [{"loop": 0, "factors": {"width": 4, "interleave": 4}}]}
    seen = observe((1, 1), variant=variant, assembly=True)
    bodies = re.findall(
        r"^(\.LBB\w+):.*\n((?:\t\w.*\n)*?\tj\w+\t\1\n)", seen.assembly, re.MULTILINE
    )
    [body] = [body for _, body in bodies if body.count("addps") == 4]
    assert seen.candidates[0].loops[0].main.instructions == body.count("\n")


def test_bad_candidates_are_refused(observe):
    with pytest.raises(simdgym.BadInputError, match="width 3"):
        observe((3, 1))
    with pytest.raises(simdgym.Error, match="at most 64"):
        observe(*[(1, 1)] * 65)


@pytest.mark.parametrize("episodes", ["kernel", "loop"])
def test_a_replay_shows_what_the_server_does(cli, episodes):
    cli.output("sweep", cli.write("a.c", SOURCE), "--mode", "both", "--out", "s", *QUICK)
    arguments = {"observation": "candidates", "episodes": episodes, "grid": "paper"}
    with simdgym.VectorizeEnv(cli.folder / "a.c", cli.flags[1], **arguments) as live:
        seen, _ = live.reset(seed=0)
    np.testing.assert_array_equal(
        seen, simdgym.ReplayEnv(cli.folder / "s", **arguments).reset(seed=0)[0]
    )
    code = seen[0, len(simdgym.FEATURE_NAMES) + len(simdgym.CPU_NAMES) :].reshape(
        simdgym.CANDIDATES, -1
    )
    assert code.any(1).tolist() == [True] * 26 + [False] * 10
