"""The graph's forms, its vocabulary and its converters; and what a text says of each loop."""

import re
import shutil

import gymnasium
import pytest
import simdgym
from simdgym.v1 import gym_pb2
from sweep_support import QUICK, query

from support import Cli, needs_clang_22

# Loop 1 cannot be vectorized, and loop 2 no wider than 4.
REFUSED = """\
float a[512], b[512], c[512];
int d[512];
void init(void) { for (int i = 0; i < 512; i++) { a[i] = i; b[i] = 1; } }
void loop(void) {
  for (int i = 0; i < 512; i++) a[i] = a[i] * 2 + b[i];
  for (int i = 1; i < 512; i++) c[i] = c[i - 1] + a[i];
  for (int i = 0; i < 500; i++) d[i + 4] = 3 * d[i];
}
"""
EIGHT_BY_FOUR = 18
STATUSES = [
    r"width 8, interleave 4",
    r"width 1, interleave \d+; not as requested: unsafe dependent memory operations.*",
    r"width 4, interleave 1; not as requested: .*factor 8 is unsafe.*",
]


def test_networkx_gets_the_servers_graph(client):
    request = gym_pb2.ObserveRequest(kernel={"kernel": "builtin/dot"}, observe={"graph": True})
    sent = client.observe(request).graph
    with simdgym.VectorizeEnv("builtin/dot", tokens=True) as env:
        graph = simdgym.to_networkx(env.reset()[0])
    assert [text for _, text in graph.nodes(data="text")] == [sent.texts[i] for i in sent.node_text]
    assert sorted(
        (a, b, edge["flow"], edge["position"]) for a, b, edge in graph.edges.data()
    ) == sorted(
        zip(sent.edge_source, sent.edge_target, sent.edge_flow, sent.edge_position, strict=True)
    )
    [call] = [node for node in graph.nodes.values() if node["text"] == "call"]
    assert (call["marked"], "@fmuladd" in call["tokens"]) == (1, True)


@pytest.fixture(scope="module")
def refused(server, tmp_path_factory):
    """The kernel and its sweep."""
    cli = Cli(tmp_path_factory.mktemp("refused"), "--server", server.address)
    words = ["--out", "a.sweep", "--mode", "both", "--observe", "ir", *QUICK]
    cli.output("sweep", cli.write("a.c", REFUSED), *words)
    return cli.folder / "a.c", cli.folder / "a.sweep"


def statuses(text):
    return re.findall(r"^(?://|;|[> ]) loop \d+, line \d+: (.*)$", text, re.MULTILINE)


def assert_statuses(text, patterns):
    for status, pattern in zip(statuses(text), patterns, strict=True):
        assert re.fullmatch(pattern, status)


@needs_clang_22
@pytest.mark.parametrize("form", ["source", "ir"])
def test_a_text_gives_the_factors_that_were_applied(server, refused, form):
    arguments = {"observation": form, "render_mode": "ansi", "budget_ms": 1}
    with simdgym.VectorizeEnv(refused[0], server.address, **arguments) as env:
        env.reset()
        for count in (1, 2, 3):
            text, *_, info = env.step(EIGHT_BY_FOUR)
            assert text in env.observation_space
            expected = [*STATUSES[:count], "to be decided now", "undecided"][:3]
            assert_statuses(text, expected)
            assert_statuses(env.render(), expected)
            assert statuses(text)[count - 1].endswith(info["reason"])


@needs_clang_22
@pytest.mark.parametrize("live", [True, False])
def test_every_loop_of_a_kernel_episode_gives_its_own_factors(server, refused, live):
    arguments = {"observation": "source", "episodes": "kernel", "grid": "paper"}
    if live:
        name, arguments["dataset"] = "Vectorize", refused[0]
        arguments |= {"server": server.address, "budget_ms": 1}
    else:
        name, arguments["sweep"] = "Replay", refused[1]
    with gymnasium.make(f"simdgym/{name}-v0", **arguments) as env:
        env.reset()
        assert_statuses(env.step(EIGHT_BY_FOUR)[0], STATUSES)
    for mode in ("SameStep", "NextStep"):
        envs = gymnasium.make_vec(f"simdgym/{name}-v0", 2, autoreset_mode=mode, **arguments)
        envs.reset()
        texts, *_, info = envs.step([0, EIGHT_BY_FOUR])
        left, hinted = info.get("final_obs", texts)
        width = info.get("final_info", info)["applied_width"][0]
        envs.close()
        assert_statuses(hinted, STATUSES)
        widths = (width, 1, r"\d+")
        assert_statuses(left, [rf"width {w}, interleave \d+; left to the compiler" for w in widths])


@needs_clang_22
def test_a_replayed_loop_episode_renders_what_was_applied(refused):
    env = simdgym.ReplayEnv(refused[1], "features", episodes="loop", render_mode="ansi")
    env.reset(options={"loop": 2})
    env.step(EIGHT_BY_FOUR)
    assert_statuses(env.render(), ["undecided", "undecided", STATUSES[2]])


@needs_clang_22
def test_a_failed_step_claims_only_what_the_compiler_did(refused, tmp_path):
    sweep = shutil.copy(refused[1], tmp_path)
    failed = "UPDATE measurements SET speedup = 0, outcome = ?, detail = ?"
    query(sweep, f"{failed} WHERE action = {EIGHT_BY_FOUR}", "CRASHED", "SIGSEGV")
    detail = "caf\xe9.c:\n// loop 9, line 9: no\r\n" + "long " * 300_000
    query(sweep, f"{failed}, loops = x'' WHERE action = 7 AND loop < 0", "COMPILE_FAILED", detail)
    env = simdgym.ReplayEnv(sweep, "source")
    failure = r"nothing applied; the compilation failed: caf\\xe9.c: // loop 9, .* long.*\.\.\."
    for action, expected in [(EIGHT_BY_FOUR, STATUSES), (7, [failure] * 3)]:
        env.reset()
        text = env.step(action)[0]
        assert text in env.observation_space
        assert_statuses(text, expected)


def test_a_text_with_no_room_for_the_decisions_is_refused_at_the_reset(refused, tmp_path):
    sweep = shutil.copy(refused[1], tmp_path)
    source = REFUSED.ljust(
        simdgym.ReplayEnv(sweep, "source").observation_space.max_length - 150
    ).encode()
    query(sweep, "UPDATE observations SET value = ? WHERE kind = 'source'", source)
    with pytest.raises(simdgym.ObservationTooLargeError, match="with its loops' decisions"):
        simdgym.ReplayEnv(sweep, "source").reset()
