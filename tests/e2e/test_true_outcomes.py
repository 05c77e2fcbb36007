"""What a step reports is what clang did, and a difference that C allows is no wrong output."""

import re
import subprocess

import pytest

from support import CLANG, applied

SIMD = """\
float in[2][512];
float work(void) {
  float s = 0;
  %s
  for (int c = 0; c < 512; c++) s += in[0][c];
  for (int c = 0; c < 512; c++) in[1][c] += s;
  return s;
}
int main(void) { work(); }
"""


@pytest.mark.parametrize(
    ("directive", "flag"),
    [
        ("#pragma omp simd reduction(+ : s)", "-fopenmp-simd"),
        ("#pragma omp simd reduction(+ : s) simdlen(2)", "-fopenmp-simd"),
        ("#pragma clang loop vectorize(enable)", "-fopenmp-simd"),
        ("#pragma unroll 2", "-ffast-math"),
    ],
)
def test_applied_factors_are_those_of_clangs_remarks(cli, directive, flag):
    result = cli.step_source(SIMD % directive, 0, 0, "--function", "work", "--", flag)
    command = [
        CLANG,
        "-O3",
        "-march=native",
        flag,
        "-fno-inline",
        "-Rpass=loop-vectorize",
        "-c",
        "kernel.c",
    ]
    remarks = subprocess.run(command, cwd=cli.folder, capture_output=True, text=True).stderr
    said = re.findall(r"width: (\d+), interleaved count: (\d+)", remarks)
    assert [applied(result, loop) for loop in (0, 1)] == [tuple(map(int, pair)) for pair in said]


PEAK = """\
#include <math.h>
T s[1024], out;
void work(int n) {
  T m = -9 * SIGN;
  for (int i = 0; i < n; i++) m = PICK(m, s[i]);
  out = m;
}
int main(void) {
  for (int i = 0; i < 1024; i++) s[i] = (-1.0 - i) * SIGN;
  s[9] = -0.0, s[2] = 0.0;
  work(1024);
}
"""


@pytest.mark.parametrize(
    "flags", [("-DT=float", "-DPICK=fmaxf", "-DSIGN=1"), ("-DT=double", "-DPICK=fmin", "-DSIGN=-1")]
)
def test_either_zero_is_right_where_c_allows_both(cli, flags):
    for width, interleave in [(1, 1), (2, 1), (8, 2)]:
        result = cli.step_source(PEAK, width, interleave, "--function", "work", "--", *flags)
        assert result["outcome"] == "OK", result


@pytest.mark.parametrize(
    "mode", ["fesetround(FE_UPWARD)", "_MM_SET_ROUNDING_MODE(_MM_ROUND_TOWARD_ZERO)"]
)
def test_a_function_may_set_its_own_rounding_mode(cli, mode):
    source = f"""\
        #include <fenv.h>
        #include <xmmintrin.h>
        float x[4096], total;
        void init(void) {{ for (int i = 0; i < 4096; i++) x[i] = 1.0f / (i + 3); }}
        void loop(void) {{
          {mode};
          float s = 0;
          for (int i = 0; i < 4096; i++) s += x[i];
          total = s;
          fesetround(FE_TONEAREST);
        }}"""
    result = cli.step_source(source, 8, 2)
    assert (result["outcome"], result["reorders_fp"]) == ("OK", True), result
