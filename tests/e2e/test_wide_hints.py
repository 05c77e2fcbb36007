"""The hints beyond the width and the interleave, from the command line to a sweep."""

import csv
import re

import pytest
import simdgym
from simdgym.v1 import gym_pb2
from sweep_support import query

from support import CODELET, add, needs_clang_22, start

# Its trip count is odd and not known, and its accesses can be masked on any CPU.
OPEN_ENDED = """\
int a[1000], b[1000], n = 999;
void loop(void) {{
  int count = n;
  {}
  for (int i = 0; i < count; i++) a[i] = 3 * b[i] + i;
}}
"""


def only_loop(cli, source, *words, width=4, interleave=1):
    result = cli.step_source(source, width, interleave, *words)
    assert result["outcome"] == "OK", result["detail"]
    return result["loops"][0]


def source_with(client, folder, source, **factors):
    request = gym_pb2.ObserveRequest(
        kernel={"kernel": add(client, folder, source)},
        variant={"hints": [{"factors": factors}]},
        observe={"source": True, "guard_pragmas": True},
    )
    return client.observe(request).source.decode()


def test_an_unroll_count_repeats_the_vector_loop(cli):
    results = [cli.step_source(OPEN_ENDED.format(""), 4, 1, "--unroll", n) for n in (1, 2, 8)]
    assert [each["loops"][0]["applied"] for each in results] == [
        {"width": 4, "interleave": 1, "unroll": n} for n in (1, 2, 8)
    ]
    assert results[0]["code_size"] < results[1]["code_size"] < results[2]["code_size"]
    assert [each["loops"][0]["line"] for each in results] == [5] * 3


@needs_clang_22
def test_an_unroll_count_that_is_lost_with_its_width_is_reported(cli):
    [loop] = cli.step("builtin/prefix_sum", 8, 1, "--unroll", 4)["loops"]
    assert loop["applied"]["unroll"] != 4
    assert "did not follow the hint unroll" in loop["reason"]
    [loop] = cli.step("builtin/prefix_sum", 0, 0, "--unroll", 4)["loops"]
    assert (loop["applied"]["unroll"], loop["reason"]) == (4, "")


@needs_clang_22
def test_a_tail_is_folded_only_where_the_compiler_can(cli):
    assert only_loop(cli, OPEN_ENDED.format(""), "--fold-tail")["applied"]["fold_tail"]
    two_exits = OPEN_ENDED.format("").replace(
        "a[i] = 3 * b[i] + i;", "{ a[i] = b[i]; if (i == 900) break; a[i]++; }"
    )
    loop = only_loop(cli, two_exits, "--fold-tail")
    assert not loop["applied"]["fold_tail"]
    assert "fold_tail" in loop["reason"]


def test_a_loop_is_split_only_at_a_dependence(cli, server):
    source = """\
        int a[1000], b[1000], c[1000], d[1000];
        void loop(void) {
          for (int i = 0; i < 997; i++) { a[i + 3] = a[i] + a[i + 2]; c[i] = d[i] * 3; }
          for (int i = 0; i < 999; i++) b[i] = c[i] + 1;
        }"""
    path = cli.folder / cli.write("split.c", source)
    with simdgym.VectorizeEnv(path, server.address, "features", grid="wide", budget_ms=5) as env:
        action = env.factors.index((4, 1, 0, 0, 1))
        first = env.reset()[1]["action_mask"][action]
        second = env.step(action)[4]["action_mask"][action]
        split, whole = env.step(action)[4]["loops"]
    assert (first, split.applied) == (1, (4, 1, 0, 0, 1))
    assert (second, whole.applied[-1]) == (0, 0)
    assert "safe for vectorization, so clang drops the loop's other hints" in whole.reason
    assert cli.step(path, 4, 1, "--distribute")["loops"][0]["applied"]["distribute"]
    assert cli.step(path, 4, 1)["loops"][0]["applied"]["width"] == 1


def test_a_hint_that_forces_vectors_says_that_it_reorders(cli):
    assert cli.step("builtin/dot", 0, 0, "--fold-tail")["reorders_fp"]
    assert not cli.step("builtin/dot", 0, 0, "--fold-tail", "--fp", "strict")["reorders_fp"]


def test_a_hint_replaces_only_the_loops_own_options_for_the_same_thing(client, tmp_path):
    source = OPEN_ENDED.format("#pragma clang loop unroll(disable) vectorize_width(2)")
    patched = source_with(client, tmp_path, source, unroll=4)
    assert re.findall(r"\w+\(\w+\)", patched)[1:] == ["unroll_count(4)", "vectorize_width(2)"]


@pytest.mark.parametrize("own", ["#pragma GCC unroll 2", "#pragma nounroll", "TWICE"])
def test_an_own_pragma_that_cannot_be_replaced_stays_and_costs_no_penalty(cli, own):
    source = '#define TWICE _Pragma("clang loop unroll_count(2)")\n' + OPEN_ENDED.format(own)
    loop = only_loop(cli, source, "--unroll", 8)
    assert (loop["applied"]["width"], "own pragma for unroll" in loop["reason"]) == (4, True)


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("storage", ["static", ""])
def test_a_short_loop_over_a_static_array_that_clang_splits_costs_no_penalty(cli, storage, count):
    source = f"""\
        {storage} int state[3];
        static int weights[3] = {{2, 3, 5}};
        int out, in = 7;
        void loop(void) {{
          for (int i = 0; i < 3; i++) out += state[i] += in * weights[i];
        }}"""
    loop = only_loop(cli, source, "--unroll", count, width=0, interleave=0)
    assert ("'state' differently" in loop["reason"]) == bool(storage)
    assert ("unroll" in loop["applied"]) != bool(storage)


def test_a_loop_with_calls_over_a_static_array_costs_no_penalty_either(cli):
    source = """\
        #include <math.h>
        static float big[40];
        float in = 1, out;
        void loop(void) {
          for (int k = 0; k < 8; k++) big[k] = sinf(big[k] + in) + cosf(big[k]);
          out = big[0] + big[7];
        }"""
    assert "advising" not in only_loop(cli, source, "--unroll", 4, width=0, interleave=0)["reason"]


def test_a_loop_that_is_gone_reports_what_became_of_it(cli):
    source = "int a[999], b[3];\nvoid loop(void) {{ for (int i = 0; i < {}; i++) {}; }}"
    unrolled, replaced = (
        only_loop(cli, source.format(*parts), "--unroll", 8, width=0, interleave=0)
        for parts in ((3, "b[i] += i"), (999, "a[i] = 0"))
    )
    assert (unrolled["applied"]["unroll"], "unroll" in replaced["applied"]) == (3, False)


@pytest.mark.parametrize(
    ("inner", "words"),
    [
        ("", (1, 1)),
        ("", (0, 0, "--distribute")),
        ("for (int k = 0; k < 4; k++)", (0, 0, "--unroll", 1)),
    ],
)
def test_a_variant_may_keep_the_order_that_the_sources_own_pragma_changes(cli, inner, words):
    source = f"""\
        float x[1011], sum;
        void init(void) {{ for (int i = 0; i < 1011; i++) x[i] = 1.f / (i + 1); }}
        void loop(void) {{
          float s = 0;
          int k = 0;
          #pragma clang loop vectorize(enable)
          for (int i = 0; i < 1003; i++) {inner} s += x[i + k];
          sum = s;
        }}"""
    assert cli.step_source(source, 0, 0)["reorders_fp"]
    assert cli.step_source(source, *words)["outcome"] == "OK"


def test_a_hint_out_of_range_is_refused_with_the_valid_values(cli):
    for value in (3, -1, 16):
        words = ["builtin/dot", "--vf", 4, "--if", 1, f"--unroll={value}"]
        assert f"unroll {value} is not valid; use 0, 1, 2, 4, 8" in cli.refusal("step", *words)


def test_an_action_of_the_wide_grid_is_refused_in_another(client):
    episode = start(client, "builtin/dot")
    for action, message in (
        ({"factors": {"unroll": 2}}, "no unroll, only width and interleave"),
        ({"index": 36}, "use 0 to 35"),
    ):
        with pytest.raises(simdgym.BadInputError, match=message):
            client.step(gym_pb2.StepRequest(episode=episode, action=action))


def test_a_hint_of_0_is_no_hint(client):
    hints = [
        {"width": 2, "interleave": 2},
        {"width": 2, "interleave": 2, "unroll": 0, "fold_tail": False},
    ]
    _, second = (
        client.evaluate(
            gym_pb2.EvaluateRequest(kernel="builtin/saxpy", variant={"hints": [{"factors": each}]})
        )
        for each in hints
    )
    assert not second.HasField("times")


def test_the_environment_takes_a_wide_action_in_each_form(server):
    settings = {"observation": "source", "grid": "wide", "budget_ms": 5}
    with simdgym.VectorizeEnv("builtin/saxpy", server.address, **settings) as env:
        wanted = (4, 1, 2, *[0] * (len(env.parts) - 3))
        for action in (
            env.factors.index(wanted),
            (4, 1, 2),
            {"unroll": 2, "width": 4, "interleave": 1},
        ):
            env.reset()
            text, _, _, _, info = env.step(action)
            assert info["loops"][0].requested == info["loops"][0].applied == wanted
            assert text.endswith("width 4, interleave 1, unroll 2\n")
    with simdgym.VectorizeEnv(
        "builtin/saxpy", server.address, multi_discrete=True, **settings
    ) as env:
        env.reset()
        positions = [
            values.index(value) for values, value in zip(env.parts.values(), wanted, strict=True)
        ]
        assert env.step(positions)[4]["loops"][0].requested == wanted


def test_a_wide_sweep_is_scored_exported_and_replayed(cli, command):
    # Only unrolling changes its code, which keeps the sweep short.
    source = cli.write(
        "chain.c",
        "volatile int x[99]; int n = 99;\nvoid loop(void) { for (int i = n; i--;) x[i] = i; }",
    )
    cli.output(
        "sweep", source, "--out", "w.sweep", "--grid", "wide", "--budget-ms", 1, "--confirm", 1
    )
    path = cli.folder / "w.sweep"
    env, frame = simdgym.ReplayEnv(path, "features"), simdgym.read_sweep(path)
    assert [*frame[[*env.parts]].itertuples(index=False, name=None)] == [*env.factors]
    sizes = frame.groupby("unroll").code_size.first()
    assert sizes[1] < sizes[2] < sizes[8]

    [best] = frame.action[(frame.width == 0) & (frame.unroll == 4)][:1]
    query(path, "UPDATE measurements SET speedup = 50, confirmed = 1 WHERE action = ?", best)
    cli.write("mine.csv", "kernel,vf,if,Unroll,fold-tail\nchain,0,0,4,False\n")
    cli.output("export", path, "--best", "--out", "best.csv")
    assert next(csv.DictReader((cli.folder / "best.csv").open()))["unroll"] == "4"
    policies = cli.json("eval", path, "--actions", "mine.csv", "--actions", "best.csv")["policies"]
    assert [each["speedup"] for each in policies[-2:]] == pytest.approx([50, 50])
    cli.output("report", path, "--out", "w.html")
    assert "-O3, unroll 4 is best" in (cli.folder / "w.html").read_text()
    assert simdgym.ReplayEnv(path, "features", grid="full").action_space.n == 36

    assert "its grid is wide, not full" in cli.refusal(
        "sweep", source, "--out", "w.sweep", "--budget-ms", 1, "--confirm", 1
    )
    for words in (("train", "cost-model", "--out", "m"), ("predict", "--out", "a.csv"), ("score",)):
        status, _, errors = command(*words, "--sweep", path)
        assert (status, "only a width and an interleave" in errors) == (2, True)


def test_tune_finds_a_further_hint(cli):
    # Its own pragma holds it back so far that no noise hides the gain, and no width helps.
    source = (
        CODELET.split("void loop")[0]
        + """\
void loop(void) {
  unsigned sum = 0;
  for (int j = 0; j < 999; j++) {
#pragma clang loop unroll(disable)
    for (int i = 0; i < 8; i++) sum = i % 4 == 3 ? sum * 3 + b[j] : sum;
  }
  a[0] = sum;
}
"""
    )
    words = [
        cli.write("kernel.c", source),
        "--patch",
        "p",
        "--seconds",
        300,
        "--budget-ms",
        3,
        "--confirm",
        2,
    ]
    assert cli.json("tune", *words)["loops"][0]["factors"].get("unroll", 0) > 1
    assert re.search(r"\+#pragma clang loop .*unroll_count", (cli.folder / "p").read_text())


def test_tune_distributes_a_loop_in_a_way_that_clang_does_not_warn_of(cli):
    # The histogram keeps the divisions scalar, and any vectors make them several times faster.
    source = """\
        int counts[64], bins[2000];
        float x[2000], y[2000];
        void loop(void) {
          for (int i = 0; i < 2000; i++) {
            counts[bins[i]] += 1;
            y[i] = 1 / (x[i] + 1) / (x[i] + 2) / (x[i] + 3) / (x[i] + 4);
          }
        }"""
    assert (
        "not distributed"
        in only_loop(cli, source, "--distribute", width=0, interleave=0)["warning"]
    )
    report = cli.json(
        "tune",
        "kernel.c",
        "--patch",
        "p",
        "--hints-only",
        "--seconds",
        300,
        "--budget-ms",
        3,
        "--confirm",
        2,
    )
    assert report["loops"][0]["factors"].get("distribute"), report
