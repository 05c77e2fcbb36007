"""Right rewrites, the feedback on wrong ones, and bad input."""

import codecs
import re
import subprocess

import pytest
import simdgym
from project_support import shell
from rewrite_support import HEAD, LOOP, QUICK, SCALE, SLOW, SUM, Rewriter, scale_with
from simdgym.v1 import gym_pb2

from support import CLANG, Result, Server, start, step


@pytest.fixture(scope="module")
def scale(client, tmp_path_factory):
    return Rewriter(client, tmp_path_factory.mktemp("scale"), SCALE, "scale")


WITH_INTRINSICS = f"""\
#include <immintrin.h>
static __m128 scaled(__m128 v, float gain) {{
  return _mm_andnot_ps(_mm_cmpgt_ps(v, _mm_set1_ps(100)), _mm_mul_ps(_mm_set1_ps(gain), v));
}}
{HEAD} {{
  float* packed = _mm_malloc(4 * n + 16, 16);
  for (int i = 0; i < n; i++) packed[i] = x[i * step];
  int i = 0;
  for (; i + 4 <= n; i += 4) _mm_storeu_ps(y + i, scaled(_mm_load_ps(packed + i), gain));
  for (; i < n; i++) y[i] = scaled(_mm_set1_ps(packed[i]), gain)[0];
  _mm_free(packed);
}}
"""


def test_a_rewrite_may_have_helpers_intrinsics_and_scratch_memory(scale):
    result = scale.passes(WITH_INTRINSICS, assembly=True)
    assert result.inputs_checked > 20
    assert result.reward == pytest.approx(max(1 - 1 / result.speedup, -9))
    assert (result.reorders_fp, [*result.unreached_branches]) == (False, [])
    assert "mulps" in result.assembly
    assert any(", line 7: " in remark for remark in result.remarks)


def test_the_originals_own_text_is_checked_and_earns_exactly_nothing(scale):
    result = scale.passes(scale_with(LOOP))
    assert (result.origin, result.reward) == (Result.SAME_AS_BASELINE, 0)
    assert result.inputs_checked > 20


def test_the_command_takes_a_file_as_people_save_it(cli):
    text = """// Größer
        void loop(void) {
          double sum = 0;
          for (int i = 0; i < 299; i++) sum += x[i];
          total = sum + x[299];
        }"""
    cli.write("sum.c", SUM)
    for content in (codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(), text.encode("latin-1")):
        result = cli.json("step", "sum.c", "--rewrite", cli.write("my new.c", content))
        assert (result["outcome"], result["assumes_no_overlap"]) == ("OK", False)
        assert result["inputs_checked"] > 20
        assert any("line 4" in remark for remark in result["remarks"])
    assert b" inputs, bit for bit" in cli.output("step", "sum.c", "--rewrite", "my new.c")
    assert "nowhere.c" in cli.refusal("step", "sum.c", "--rewrite", "nowhere.c")
    assert "excludes" in cli.refusal("step", "sum.c", "--rewrite", "my new.c", "--vf", 4)


VECTORS = """\
#include <vector>
namespace stats {
struct Series {
  std::vector<int> values;
  long total(int floor) const {
    long sum = 0;
    for (int value : values) sum += value < floor ? floor : value;
    return sum;
  }
};
}
int main() { return stats::Series{std::vector<int>(64, 3)}.total(0) == 0; }
"""


def test_a_member_function_in_cxx_whose_size_lies_in_a_vector(client, tmp_path):
    total = Rewriter(client, tmp_path, VECTORS, "total", name="series.cpp")
    code = """#include <algorithm>
        long total(int floor) const {
          static std::vector<int> raised;
          raised.resize(values.size());
          long sum = 0;
          for (unsigned i = 0; i < COUNT; i++) sum += raised[i] = std::max(values[i], floor);
          return sum;
        }"""
    total.passes(code.replace("COUNT", "values.size()"))
    detail = total.fails(code.replace("COUNT", "values.size() / 4 * 4"), "WRONG_OUTPUT")
    assert detail.startswith("the return value is wrong (on smaller sizes")


def test_a_nest_is_replaced_by_statements(client, tmp_path):
    nest = Rewriter(client, tmp_path, SCALE, line=9)
    nest.passes("#include <string.h>\nfor (int i = 255; i >= 0; i--) x[i] = i & 7;")
    nest.fails("for (int i = 0; i < 255; i++) x[i] = i % 8;", "WRONG_OUTPUT")
    leaves = "for (int i = 0; i < 256; i++) x[i] = i % 8; return 0;"
    assert "the jumps [return]" in nest.fails(leaves, "COMPILE_FAILED")


def test_a_baseline_that_allocates_its_result(client, tmp_path):
    head = "int* doubled(int n, const int* x)"
    body = "{ int* y = malloc(4 * n); for (int i = 0; i < n; i++) y[i] = 2 * x[i]; return y; }"
    main = "int x[99] = {1, 2}; int main(void) { return doubled(99, x)[5]; }"
    doubled = Rewriter(client, tmp_path, f"#include <stdlib.h>\n{head} {body}\n{main}", "doubled")
    doubled.passes(head + body.replace("2 * x[i]", "x[i] + x[i]"))
    assert "heap" in doubled.fails(head + body.replace("2 *", "3 *"), "WRONG_OUTPUT")


def test_a_diagnostic_has_the_rewrites_own_line(scale):
    detail = scale.fails(f"#include <math.h>\n{HEAD} {{\n  y[0] = gian;\n}}", "COMPILE_FAILED")
    assert detail.startswith("rewrite:3:10: error: use of undeclared identifier 'gian'")


def test_a_wrong_output_is_named_without_any_value(scale):
    detail = scale.fails(scale_with(f"{LOOP} if (x[17] != 1) y[17] = 55.5;"), "WRONG_OUTPUT")
    assert detail == "'y' is wrong at index 17 (on values close to the program's own)"


def test_a_branch_that_no_input_takes_is_named(client, tmp_path):
    body = """void loop(void) {
          for (int i = 0; i < 64; i++) {
            if (x[i] * 2654435761u % 1000000007u == 12345) y[i] = 1;
            if (x[i] == 777777) y[i] = 2;
          }
        }"""
    rare = Rewriter(client, tmp_path, f"unsigned x[64] = {{1}}, y[64];\n{body}")
    assert [*rare.passes(body).unreached_branches] == ["kernel.c:4"]
    rare.fails(body.replace("= 2", "= 3"), "WRONG_OUTPUT")


@pytest.mark.parametrize(
    ("code", "outcome", "text"),
    [
        ("I would unroll the loop.", "COMPILE_FAILED", "rewrite:1:1: error"),
        (" \n", "COMPILE_FAILED", "empty"),
        (b"\xff\0\x01", "COMPILE_FAILED", "error"),
        ("void other(void) {}", "COMPILE_FAILED", "scale"),
        (scale_with("").replace("float gain", "double gain"), "COMPILE_FAILED", "has the type"),
        (scale_with(LOOP) + "//" + "x" * 300_000, "REFUSED", "limit of 256 kB"),
        (scale_with("static volatile char all[1 << 30]; all[n] = 1;"), "REFUSED", "limit of 64 MB"),
        ("#pragma clang __debug crash\n" + scale_with(""), "COMPILE_FAILED", "crashed"),
        (scale_with("for (;;);"), "TIMED_OUT", "does not end"),
        (scale_with("volatile char big[n]; scale(n + 1, step, gain, x, y); big[0] = 1;"),
         "CRASHED", "SIGSEGV"),
        (scale_with("abort();"), "CRASHED", "SIGABRT"),
        (scale_with("free(y);"), "CRASHED", "SIGABRT"),
        (scale_with("exit(0);"), "REFUSED", "'exit'"),
    ],
    ids=lambda value: repr(value)[:24],
)  # fmt: skip
def test_bad_input_gets_its_outcome_and_disturbs_nothing(scale, client, code, outcome, text):
    assert text in scale.fails(code, outcome)
    assert step(client, start(client, scale.kernel), fresh=True).result.outcome == Result.OK


def test_a_rewrite_takes_no_hints(scale, client):
    variant = {"rewrite": b"", "hints": [{"loop": 0, "factors": {"width": 4, "interleave": 1}}]}
    with pytest.raises(simdgym.BadInputError, match="cannot be combined"):
        client.evaluate(gym_pb2.EvaluateRequest(kernel=scale.kernel, variant=variant))


def test_its_process_ends_and_a_later_server_has_its_verdict_and_its_inputs(tmp_path):
    right, wrong = scale_with(LOOP.replace("i < n", "i != n")), scale_with(LOOP.replace(">", ">="))
    seen = []
    for _ in range(2):
        with Server(tmp_path) as server, simdgym.Client(server.address) as client:
            scale = Rewriter(client, tmp_path, SCALE, "scale")
            seen.append((scale.passes(right), scale(wrong, fresh=True)))
            assert server.children("program") == []
    (first, first_wrong), (second, second_wrong) = seen
    assert (first.origin, second.origin) == (Result.MEASURED, Result.STORED)
    assert (second.inputs_checked, second.remarks) == (first.inputs_checked, first.remarks)
    assert (second_wrong.detail, second_wrong.inputs_checked) == (
        first_wrong.detail,
        first_wrong.inputs_checked,
    )


def test_tune_makes_a_patch_of_a_rewrite_only_if_it_is_right(cli):
    cli.write("slow.c", SLOW.replace("\n", "\r\n").encode())
    words = ["slow.c", "--function", "totals", "--patch", "a.patch", "--confirm", 1, "--rewrite"]
    wrong = cli.json("tune", *words, cli.write("wrong.c", QUICK.replace("31", "33")))
    assert re.match("WRONG_OUTPUT: 'y' is wrong at index 0", wrong["reason"])
    assert "--assume-no-overlap" in cli.json("tune", *words, cli.write("quick.c", QUICK))["reason"]
    assert not (cli.folder / "a.patch").exists()

    assert cli.json("tune", *words, "quick.c", "--assume-no-overlap")["patch"] == "a.patch"
    outputs = []
    for command in (["true"], ["patch", "-p1", "--binary", "-i", "a.patch"]):
        shell(cli, *command)
        shell(cli, CLANG, "-O2", "slow.c", "-o", "slow")
        outputs.append(subprocess.check_output([cli.folder / "slow"]))
    assert outputs[0] == outputs[1]
    assert (
        QUICK.replace("\n", "\r\n").encode() + b"int main" in (cli.folder / "slow.c").read_bytes()
    )
