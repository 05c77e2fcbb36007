"""What clang does with loop pragmas, and what simdgym reports of it."""

import subprocess

import pytest
import simdgym
from simdgym.v1 import gym_pb2

from support import CLANG, CLANG_MAJOR, CODELET, applied, needs_clang_22, start, step

DOT = "builtin/dot"


def loop_of(body, declarations=""):
    return CODELET.split("void loop")[0] + f"{declarations}\nvoid loop(void) {{\n{body}\n}}\n"


def with_pragmas(client, cli, source, width=4, interleave=2):
    kernel = client.add_kernel(simdgym.Program(cli.folder / cli.write("kernel.c", source)))
    episode = start(client, kernel.id, mode="KERNEL")
    return step(client, episode, width, interleave, observe={"source": True}).observation.source


@pytest.mark.parametrize(
    ("width", "interleave", "message"),
    [
        (3, 1, "width 3 is not valid; use 1, 2, 4, 8, 16, 32, 64"),
        (128, 1, "width 128 is not valid"),
        (-4, 1, "width -4 is not valid"),
        (4, 3, "interleave 3 is not valid; use 1, 2, 4, 8, 16,"),
        (4, 32, "interleave 32 is not valid"),
        (4, 0, "interleave 0 is not valid"),
    ],
)
def test_factors_that_clang_would_ignore_are_refused(cli, width, interleave, message):
    assert message in cli.refusal("step", DOT, "--vf", width, "--if", interleave)


def test_scalar_is_distinct_from_no_pragma(cli):
    untouched = cli.step_source(CODELET, 0, 0)
    assert untouched["origin"] == "SAME_AS_BASELINE"
    assert applied(untouched)[0] > 1
    scalar = cli.step_source(CODELET, 1, 1)
    assert scalar["origin"] != "SAME_AS_BASELINE"
    assert applied(scalar) == (1, 1)
    assert scalar["loops"][0]["reason"] == ""


def test_width_one_still_interleaves(cli):
    assert applied(cli.step_source(CODELET, 1, 4)) == (1, 4)


def test_a_width_lets_clang_reorder_a_float_sum(cli):
    assert not cli.step(DOT, 0, 0)["reorders_fp"]
    result = cli.step(DOT, 4, 2)
    assert (result["outcome"], result["reorders_fp"], applied(result)) == ("OK", True, (4, 2))


def test_strict_mode_refuses_to_reorder_and_does_not_stick(cli):
    result = cli.step(DOT, 4, 4, "--fp", "strict")
    assert (result["reorders_fp"], applied(result)) == (False, (1, 1))
    assert "reorder floating-point" in result["loops"][0]["reason"]
    assert cli.step(DOT, 2, 4)["reorders_fp"]


def test_fast_mode_reorders_the_baseline_too(cli):
    baseline = cli.step(DOT, 0, 0, "--fp", "fast")
    assert applied(baseline)[0] > 1
    assert baseline["reorders_fp"]
    assert cli.step(DOT, 1, 1, "--fp", "fast")["outcome"] == "OK"


def test_integer_sums_and_float_maps_do_not_count_as_reordering(cli):
    assert not cli.step("builtin/sum_of_squares")["reorders_fp"]
    assert not cli.step("builtin/saxpy")["reorders_fp"]


def test_the_pragma_holds_only_the_two_factors(client, cli):
    """vectorize(enable) would reorder at width 1, and assume_safety would skip the checks."""
    pragma = "  #pragma clang loop vectorize_width(4) interleave_count(2)\n"
    assert with_pragmas(client, cli, CODELET).decode() == CODELET.replace(
        "\n  for", f"\n{pragma}  for"
    )
    assert not cli.step(DOT, 1, 4)["reorders_fp"]


def test_the_loop_that_clang_19_miscompiles(cli):
    """It interleaves although the dependence is only as long as the width."""
    result = cli.step_source(loop_of("for (int i = 0; i < 996; i++) b[i + 4] = b[i] + 1;"), 4, 4)
    expected = "WRONG_OUTPUT" if CLANG_MAJOR == 19 else "OK"
    assert (result["outcome"], applied(result)[0]) == (expected, 4)


@needs_clang_22
def test_a_width_beyond_a_dependence_is_clamped(cli):
    result = cli.step("builtin/echo", 32, 2)
    assert result["loops"][0]["requested"] == {"width": 32, "interleave": 2}
    assert applied(result) == (8, 1)
    assert "clamping" in result["loops"][0]["reason"]


def test_a_loop_that_cannot_be_vectorized_is_no_failure_under_werror(cli):
    source = loop_of("for (int i = 1; i < 1000; i++) b[i] = b[i - 1] * 3 % 101;")
    result = cli.step_source(source, 4, 2, "--", "-Wall", "-Werror")
    assert (result["outcome"], applied(result)) == ("OK", (1, 1))
    assert result["loops"][0]["reason"] != ""


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("for (int i = 0; i < 4; i++) a[i] = b[i] + 1;", "unrolled"),
        ("for (int i = 0; i < 1000; i++) b[i] = 0;", "memset"),
    ],
)
def test_a_loop_that_vanishes_says_where_it_went(cli, body, reason):
    result = cli.step_source(loop_of(body))
    assert (result["origin"], applied(result)) == ("SAME_AS_BASELINE", (1, 1))
    assert reason in result["loops"][0]["reason"]


@needs_clang_22
def test_factors_above_the_trip_count_are_called_out(cli):
    result = cli.step_source(loop_of("for (int i = 0; i < 200; i++) a[i] = b[i] + 1;"), 64, 16)
    assert "never" in result["loops"][0]["reason"]


def test_only_innermost_loops_are_offered(cli):
    body = "for (int t = 0; t < 9; t++)\n  for (int i = 0; i < 999; i++)\n a[i] += b[i] * t;"
    loops = cli.json("loops", cli.write("kernel.c", loop_of(body)))["loops"]
    assert [(loop["line"], loop["trip_count"]) for loop in loops] == [(6, 999)]


def test_a_loop_that_is_inlined_twice_is_one_loop(cli):
    helper = "static void add(int* x, int n) { for (int i = 0; i < n; i++) x[i] += i; }"
    result = cli.step_source(loop_of("add(a, 1000); add(b, 900);", helper))
    assert [loop["line"] for loop in result["loops"]] == [3]
    assert (applied(result), result["loops"][0]["reason"]) == ((4, 2), "")


def test_two_loops_on_one_line_are_told_apart(cli):
    body = "for (int i = 0; i < 999; i++) a[i] += 2; for (int i = 0; i < 999; i++) b[i] *= 3;"
    result = cli.step_source(loop_of(body), 2, 1, "--loop", 1)
    assert applied(result, 0) != (2, 1)
    assert applied(result, 1) == (2, 1)


@pytest.mark.parametrize("directive", ["#pragma omp simd", "SIMD"])
def test_an_openmp_loop_is_not_tunable(cli, directive):
    source = loop_of(
        f"{directive}\nfor (int i = 0; i < 999; i++) a[i] += b[i];",
        '#define SIMD _Pragma("omp simd")',
    )
    (loop,) = cli.json("loops", cli.write("kernel.c", source), "--", "-fopenmp-simd")["loops"]
    assert not loop["tunable"]
    assert "OpenMP" in loop["reason"]
    assert "OpenMP" in cli.refuse_source(source, "--", "-fopenmp-simd")


def test_an_existing_pragma_loses_its_factors_and_keeps_the_rest(client, cli):
    source = loop_of(
        "#pragma clang loop vectorize_width(2) unroll(disable) interleave_count(8)\n"
        "for (int i = 0; i < 999; i++) a[i] += b[i];"
    )
    assert applied(cli.step_source(source, 0, 0)) == (2, 8)
    assert applied(cli.step_source(source, 4, 1)) == (4, 1)
    text = with_pragmas(client, cli, source, 4, 1).decode()
    assert "#pragma clang loop unroll(disable)\n" in text
    assert text.count("vectorize_width") == text.count("interleave_count") == 1


@pytest.mark.parametrize(
    "body",
    [
        "if (b[1]) for (int i = 0; i < 999; i++) a[i] += b[i];",
        "EACH(i) a[i] += b[i];",
        "WHOLE;",
        "int i = 0; while (i < 999) { a[i] += b[i]; i++; }",
        "int i = 0; do { a[i] += b[i]; } while (++i < 999);",
    ],
)
def test_loops_of_every_form_take_the_hint(client, cli, body):
    macros = (
        "#define EACH(i) for (int i = 0; i < 999; i++)\n"
        "#define WHOLE do { for (int i = 0; i < 999; i++) a[i] += b[i]; } while (0)"
    )
    source = loop_of(body, macros)
    result = cli.step_source(source, 2, 4)
    assert (len(result["loops"]), applied(result)) == (1, (2, 4))
    clang = subprocess.run(
        [CLANG, "-O3", "-Rpass=loop-vectorize", "-xc", "-S", "-o-", "-"],
        input=with_pragmas(client, cli, source, 2, 4),
        capture_output=True,
        check=True,
    )
    assert clang.stderr.count(b"vectorization width: 2, interleaved count: 4") == 1


def test_the_target_changes_the_code(client):
    def ir(target):
        kernel = {"kernel": DOT, "compile": {"target": target}}
        return client.observe(gym_pb2.ObserveRequest(kernel=kernel, observe={"ir": True})).ir

    assert '"target-cpu"="x86-64"' in ir("x86-64")
    assert '"target-cpu"="x86-64-v2"' in ir("x86-64-v2")


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("pentium-9", "unknown target CPU"),
        ("x86-64 -O0", "not the name of a CPU"),
        ("bdver2", "lacks"),
    ],
)
def test_a_target_that_cannot_run_here_is_refused(cli, target, message):
    assert message in cli.refusal("step", DOT, "--vf", 4, "--if", 1, "--target", target)
