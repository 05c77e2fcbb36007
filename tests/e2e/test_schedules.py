"""Schedules, from the command line and the API, and in `tune`'s patches."""

import re

import pytest
import simdgym
from project_support import built_output, configure, shell
from simdgym.v1 import gym_pb2
from test_tune import tune

from support import CLANG, Result, add

# Its sums run down the columns, which is several times slower on any machine.
PRODUCT = """\
#include <stdio.h>
#define N 120
float x[N * N], y[N * N], z[N * N];
void product(int n, float* c, const float* a, const float* b) {
\tfor (int i = 0; i < n; i++)
\t\tfor (int j = 0; j < n; j++) { // café
\t\t\tfloat sum = 0;
\t\t\tfor (int k = 0; k < n; k++)
\t\t\t\tsum += a[i * n + k] * b[k * n + j];
\t\t\tc[i * n + j] = sum;
\t\t}
}
int main(int argc, char** argv) {
\t(void)argv;
\tfor (int i = 0; i < N * N; i++) x[i] = 1.0f / (i % 97 + 1), y[i] = 1.0f / (i % 89 + 1);
\tproduct(N - 2 + argc, z, x, y);
\tfor (int i = 0; i < N * N; i += 61) printf("%a\\n", z[i]);
\treturn 0;
}
"""
KERNEL = ["--function", "product"]
INTERCHANGE = "tile(j, 64); interchange(j, k); jam(k, 4)"
TWO_NESTS = """\
int a[64][64], b[999];
void loop(void) {
  for (int j = 0; j < 64; j++)
    for (int i = 0; i < 64; i++) a[i][j] += i ^ j;
  for (int i = 0; b[i] >= 0 && i < 9; i++) b[i] = 1;
  for (int i = 0; i < 999; i++) b[i] ^= 5 * i;
}
"""


def evaluate(client, kernel, **variant):
    request = gym_pb2.EvaluateRequest(kernel=kernel, variant=variant, measure={"budget_ms": 5})
    return client.evaluate(request)


def test_nests_are_listed_with_their_loops_or_with_why_not(cli):
    nests = cli.json("nests", cli.write("a.c", TWO_NESTS))["nests"]
    assert [(n["index"], n["line"], n["depth"], n["transformable"]) for n in nests] == [
        (0, 3, 2, True),
        (1, 5, 1, False),
        (2, 6, 1, True),
    ]
    assert nests[0]["loops"] == "j { i }"
    assert "line 5: 'b[i] >= 0 && i < 9' does not bound 'i'" in nests[1]["reason"]
    assert b"nest 0: interchange(j@4, i@4)" in cli.output("nests", "a.c", "--plans")


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + PRODUCT.replace("\n", "\r\n").encode(),
        PRODUCT.encode("latin-1"),
    ],
    ids=["bom-crlf", "latin-1"],
)
def test_a_schedule_is_stepped_and_printed_in_the_files_own_form(cli, content):
    words = [cli.write("my work.c", content), *KERNEL, "--schedule", INTERCHANGE]
    result = cli.json("step", *words, "--budget-ms", 5)
    assert (result["outcome"], result["loops"][0]["replaced"]) == ("OK", True)
    assert any(loop["applied"]["width"] > 1 for loop in result["new_loops"])
    text = cli.output("nests", *words)
    assert b"\n\t\tfloat sum[64] = {0};" in text
    assert text.startswith(content[: content.index(b"\tfor")])
    assert text.endswith(content[content.index(b"int main") :])
    assert text.count(b"\r") in (0, text.count(b"\n"))


def test_the_built_in_nests_run_their_best_plans_with_the_same_bits(client):
    kernels = client.list_kernels("builtin/nests")
    assert len(kernels) >= 40
    assert not {kernel.id for kernel in kernels} & {kernel.id for kernel in client.list_kernels()}
    unmodelled = []
    for number, kernel in enumerate(kernels):
        # Plans take a second or so for each.
        request = gym_pb2.ListNestsRequest(kernel=kernel.name, plans=number % 6 == 1)
        nest = client.list_nests(request).nests[0]
        if not nest.transformable:
            unmodelled.append(kernel.name.removeprefix("builtin/nests/"))
        elif request.plans:
            schedule = f"nest 0: {nest.parts[0].plans[0].steps}"
            assert evaluate(client, kernel.name, schedule=schedule).outcome == Result.OK
    assert unmodelled == ["first_above", "noisy_fill", "rows_behind_pointers", "uneven_lists"]


def test_hints_for_other_loops_keep_their_indices(client, tmp_path):
    kernel = add(client, tmp_path, TWO_NESTS)
    schedule = "nest 0: interchange(j, i); jam(i, 3)"
    hint = {"loop": 2, "factors": {"width": 2, "interleave": 1}}
    result = evaluate(client, kernel, schedule=schedule, hints=[hint])
    assert (result.outcome, result.origin) == (Result.OK, Result.MEASURED)
    assert [(loop.line, loop.replaced) for loop in result.loops] == [
        (4, True),
        (5, False),
        (6, False),
    ]
    assert result.loops[2].applied.width == 2
    assert evaluate(client, kernel, schedule=schedule, hints=[hint]).origin == Result.STORED
    assert evaluate(client, kernel, hints=[hint]).code_id != result.code_id
    with pytest.raises(simdgym.Error, match="the schedule replaces loop 0"):
        evaluate(client, kernel, schedule=schedule, hints=[hint | {"loop": 0}])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--schedule", "jam(i, 2)"], "begin with `nest N:`"),
        (["--schedule", "nest 1: jam(i, 2)"], "nest 1 cannot be transformed: line 5"),
        (["--schedule", "nest 0: jam(k, 2)"], "nest 0: jam(k, 2)\n              ^"),
        (["--schedule", ""], "--schedule"),
        (["--schedule", "nest 0: jam(j, 2)", "--vf", 4], "excludes"),
        (["--vf", 4], "--if is required"),
    ],
)
def test_a_bad_schedule_is_an_error_and_no_penalty(cli, words, message):
    assert message in cli.refusal("step", cli.write("a.c", TWO_NESTS), *words)


@pytest.mark.parametrize("compiler", [CLANG, "gcc"], ids=["clang", "gcc"])
def test_tune_transforms_a_nest_for_the_projects_own_compiler(cli, compiler):
    cli.write("a.c", PRODUCT)
    strict = "target_compile_options(a PRIVATE -Wall -Wextra -Wshadow -Werror)"
    configure(cli, f"add_executable(a a.c)\n{strict}", compiler)
    before = built_output(cli, "a")
    report = tune(cli, "a.c", *KERNEL, "-p", "build", "--seconds", 20)
    assert report["patch"] == "out.patch", report
    assert report["nests"][0]["speedup"]["low"] > 1
    assert report["command"].startswith((str(compiler), "/usr/bin/gcc"))
    shell(cli, "git", "apply", "out.patch")
    assert "Reordered by simdgym" in (cli.folder / "a.c").read_text()
    assert built_output(cli, "a") == before


def test_tune_can_keep_to_hints(cli):
    report = tune(cli, cli.write("a.c", PRODUCT), *KERNEL, "--hints-only", "--seconds", 1)
    assert (report["nests"], len(report["loops"])) == ([], 1)


def test_no_schedule_goes_to_a_gcc_that_may_round_it_otherwise(cli):
    # The other program is only compiled, so any CPU serves.
    cli.write("a.c", PRODUCT)
    fused = "add_library(fused a.c)\ntarget_compile_options(fused PRIVATE -mfma)"
    configure(cli, f"add_executable(a a.c)\n{fused}", "gcc")
    report = tune(cli, "a.c", *KERNEL, "-p", "build", "--object", "a.dir", "--seconds", 20)
    assert report["patch"] == ""
    assert "build with -ffp-contract=off" in report["nests"][0]["reason"]
    assert "build with -ffp-contract=off" in report["reason"]


def test_new_loops_that_the_vectorizer_leaves_untidy_have_features(client):
    schedule = "jam(i, 4); tile(k, 256); interchange(i, j); interchange(k_tile, k)"
    request = gym_pb2.ObserveRequest(
        kernel={"kernel": "builtin/nests/byte_product"},
        variant={"schedule": schedule},
        observe={"features": True},
    )
    multiplies = [loop.integer_multiplies for loop in client.observe(request).features.loops]
    assert multiplies == [4, 1, 1]


def test_a_report_shows_the_best_schedule_beside_the_source(cli):
    cli.write("a.c", PRODUCT)
    words = ["a.c", *KERNEL, "--grid", "paper", "--budget-ms", 2, "--confirm", 2, "--out", "s"]
    cli.output("sweep", *words, "--schedules", 20)
    cli.output("report", "s", "--out", "page.html")
    page = (cli.folder / "page.html").read_text()
    assert re.search(r"The best of \d+ schedules, at <b>[\d.]+x</b>.*<code>nest 0: \w+\(", page)
    assert "<summary>Its loops</summary><pre>\t/* Reordered by simdgym" in page
    assert "i &lt; n" in page.split("Its loops")[1].split("</pre>")[0]
    assert "schedules" in cli.refusal("sweep", *words)


def test_fused_multiply_adds_elsewhere_in_the_file_stop_no_schedule(cli):
    sums = PRODUCT.replace("a[i * n + k] * b[", "a[i * n + k] + b[")
    cli.write("a.c", sums + "float mix(float p, float q, float r) { return p * q + r; }\n")
    fused = "add_library(fused a.c)\ntarget_compile_options(fused PRIVATE -mfma)"
    configure(cli, f"add_executable(a a.c)\n{fused}", "gcc")
    report = tune(cli, "a.c", *KERNEL, "-p", "build", "--object", "a.dir", "--seconds", 20)
    assert report["patch"] == "out.patch", report
