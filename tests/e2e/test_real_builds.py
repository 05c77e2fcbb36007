"""Programs as people build and write them."""

import json
import subprocess

import pytest
from project_support import configure, iterations, shell, write_commands
from test_tune import tune

from support import CLANG, applied

WORK = """\
float x[1 << 12];
void work(void) {
  for (int i = 0; i < N; i++) x[i] = x[i] * 0.5f + 1;
}
"""
MAIN = "void work(void);\nint main(void) { work(); }\n"
OLD_SIGNATURES = """\
#include "proto.h"
void scale P2((v, n), float* v, int n) { for (int i = 0; i < n; i++) v[i] = v[i] * 2 + 1; }
#ifdef NEVER
void dead(float* v) { for (int i = 0; i < 99; i++) v[i] = 0; }
#endif
#define EACH(i, n) for (int i = 0; i < n; i++)
void clear(float* v, int n) { EACH(i, n) v[i] = 1; }
"""
HEADER_SUM = """\
static inline int total(const int* p, int n) {
  int s = 0;
  #pragma clang loop vectorize_width(1) interleave_count(1)
  for (int i = 0; i < n; i++) s += p[i] * i;
  return s;
}
"""
HEADER_USER = """\
#include <stdio.h>
#include "vec.h"
int a[4096];
__attribute__((noinline)) int mean(const int* p, int n) { return total(p, n) / n; }
int main(int argc, char** argv) {
  int sum = 0;
  for (int r = 0; r < 4000; r++) a[r] = r % 3, sum += mean(a, 4095 + argc);
  printf("%d\\n", sum);
}
"""


def names(cli, *words):
    return [kernel["source"]["function"] for kernel in cli.json("kernels", *words)["kernels"]]


@pytest.mark.parametrize("compiler", [CLANG, "gcc"], ids=["clang", "gcc"])
@pytest.mark.parametrize("unity", ["OFF", "ON"])
def test_cmakes_precompiled_headers_and_unity_builds(cli, compiler, unity):
    for name, text in {"a.c": WORK, "main.c": MAIN, "config.h": "#define N 300\n"}.items():
        cli.write(name, text)
    lines = f"set(CMAKE_UNITY_BUILD {unity})\nadd_executable(a a.c main.c)\n"
    configure(cli, lines + "target_precompile_headers(a PRIVATE config.h)", compiler)
    assert cli.step("a.c", 4, 2, "--function", "work", "-p", "build")["outcome"] == "OK"
    assert iterations(cli, "a.c", "--line", 3, "-p", "build") == [300]
    assert names(cli, "build/compile_commands.json", "--", "-I.") == ["work"]


@pytest.mark.parametrize(
    ("precompiled", "use"),
    [("p/n.h.pch", "-include-pch p/n.h.pch"), ("p/n.h.gch", "-Ip -fpch-preprocess -include n.h")],
)
def test_mesons_precompiled_headers(cli, precompiled, use):
    cli.write("a.c", WORK + MAIN)
    cli.write("pch/n.h", "#define N 200\n")
    write_commands(cli, f"cc -o {precompiled} -c pch/n.h", f"cc {use} -o p/a.o -c a.c")
    assert iterations(cli, "a.c", "--function", "work", "-p", ".") == [200]


def test_launchers_nested_response_files_and_unknown_keys(cli):
    cli.write("a.c", WORK + MAIN)
    cli.write("outer.rsp", "-O2 @inner.rsp")
    cli.write("inner.rsp", "'-DN=(100 + 23)'")
    words = ["env", "CCACHE_DIR=/x", "/usr/bin/icecc", "gcc", "@outer.rsp", "-c", "a.c"]
    entry = {"directory": ".", "file": "a.c", "arguments": words, "target": {"name": "a"}}
    cli.write("compile_commands.json", json.dumps([entry]))
    assert iterations(cli, "a.c", "--function", "work", "-p", ".") == [123]
    (cli.folder / "inner.rsp").unlink()
    assert "response file inner.rsp" in cli.refusal("loops", "a.c", "--line", 3, "-p", ".")


def test_c_that_gcc_only_warns_of(cli):
    cli.write("a.c", WORK + "main() { later(); }\nlater() { work(); }\n")
    write_commands(cli, "gcc -DN=77 -c a.c")
    assert iterations(cli, "a.c", "--function", "work", "-p", ".") == [77]


def test_everyday_flags_for_floats_targets_and_the_assembler(cli):
    source = """\
        #include <complex.h>
        void mix(float complex* o, const float complex* a, const float complex* b, int n) {
          for (int i = 0; i < n; i++) o[i] = a[i] * b[i];
        }
    """
    triple = subprocess.check_output([CLANG, "-dumpmachine"], text=True).strip()
    flags = f"""-fcx-limited-range -ffinite-math-only -fno-finite-math-only --target={triple}
        -Wa,--noexecstack -Wa,-mbranches-within-32B-boundaries -specs=hardened -fmax-errors=5
        -fmodules-ts -fdeps-format=p1689r5 -fpch-preprocess -frecord-gcc-switches"""
    result = cli.step_source(source, 8, 2, "--function", "mix", "--", *flags.split())
    assert (result["outcome"], applied(result)) == ("OK", (8, 2))


def test_a_vector_math_library(cli):
    source = """\
        #include <math.h>
        double t[1000], y[1000];
        void init(void) { for (int i = 0; i < 1000; i++) t[i] = i * 0.01; }
        void loop(void) { for (int i = 0; i < 1000; i++) y[i] = sin(t[i]); }
    """
    flags = ["-fveclib=libmvec", "-fno-math-errno", "-lm"]
    result = cli.step_source(source, 2, 1, "--assembly", "--", *flags)
    assert (result["outcome"], "_ZGV" in result["assembly"]) == ("OK", True)


@pytest.mark.parametrize("function", ["gain", "frame"])
def test_target_clones_give_the_clone_that_this_cpu_runs(cli, function):
    source = """\
        __attribute__((target_clones("sse4.2", "default")))
        void gain(int* p, int k, int n) { for (int i = 0; i < n; i++) p[i] *= k; }
        void frame(int* p, int n) { gain(p, 77, n); }
        int image[4096];
        int main(void) { frame(image, 4096); }
    """
    result = cli.step_source(source, 4, 1, "--function", function, "--target=x86-64", "--assembly")
    assert (result["outcome"], applied(result)) == ("OK", (4, 1))
    assert "pmulld" in result["assembly"]  # The default clone has none.
    assert cli.step_source(source, 4, 1, "--function", function)["outcome"] == "OK"


def test_a_main_under_ifdef_is_no_second_program(cli):
    cli.write("a.c", WORK + "#ifdef TEST\nint main(void) { return 0; }\n#endif\n")
    cli.write("main.c", "void run(void);\nint main(void) { run(); }")
    cli.write("run.c", "void work(void);\nvoid run(void) { work(); }")
    configure(cli, "add_executable(a a.c run.c main.c)", flags="-DN=400")
    assert iterations(cli, "a.c", "--function", "work", "-p", "build") == [400]


def test_the_preprocessor_decides_which_functions_there_are(cli):
    cli.write("proto.h", "#define P2(names, a, b) (a, b)\n")
    cli.write("lib.c", OLD_SIGNATURES)
    write_commands(cli, "cc -c lib.c")
    for dataset in ("compile_commands.json", ".", "lib.c"):
        assert names(cli, dataset) == ["scale", "clear"]
    write_commands(cli, "cc -DNEVER -c lib.c")
    assert names(cli, "compile_commands.json") == ["scale", "dead", "clear"]


def test_a_loop_in_the_users_header_takes_hints_and_a_patch(cli):
    cli.write("vec.h", HEADER_SUM)
    words = [cli.write("main.c", HEADER_USER), "--function", "mean"]
    [loop] = cli.json("loops", *words)["loops"]
    assert (loop["file"], loop["line"], loop["iterations"]) == ("vec.h", 4, "4096")
    result = cli.step(words[0], 8, 2, *words[1:])
    assert (result["outcome"], applied(result)) == ("OK", (8, 2))
    assert tune(cli, *words)["patch"]
    shell(cli, "git", "apply", "out.patch")
    assert "vectorize_width(1)" not in (cli.folder / "vec.h").read_text()


def test_an_outer_loop_whose_inner_ones_unroll_away(cli):
    source = """\
        int x[1000][4], y[1000], z[99][99];
        void loop(void) {
          for (int e = 0; e < 1000; e++) {
            int product = 1;
            for (int i = 0; i < 4; i++) product *= x[e][i] + i;
            y[e] = product;
          }
          for (int i = 0; i < 99; i++)
            for (int j = 0; j < 99; j++) z[i][j] += j;
        }
    """
    loops = cli.json("loops", cli.write("kernel.c", source))["loops"]
    assert [(each["line"], each["iterations"]) for each in loops] == [
        (5, "4000"),
        (9, "9801"),
        (3, "1000"),
    ]
    for further in ([], ["--unroll", 2]):
        assert applied(cli.step("kernel.c", 2, 4, "--loop", 2, *further), 2) == (2, 4)


def test_tune_spends_no_time_on_loops_that_never_run(cli):
    source = """\
        float a[4096], b[4096];
        float work(int mode, int n) {
          float s = 0;
          if (mode == 1) for (int i = 0; i < n; i++) s += a[i];
          if (mode == 0) for (int i = 0; i < n; i++) s += a[i] * b[i];
          return s;
        }
        int main(int argc, char** argv) { return work(argc - 1, 4095 + argc); }
    """
    report = tune(
        cli, cli.write("a.c", source), "--function", "work", "--hints-only", "--seconds", 1
    )
    assert [loop["reason"].startswith("it never runs") for loop in report["loops"]] == [True, False]


def test_a_shared_server_gets_the_files_that_a_manifest_names(cli, client):
    for folder in ("src", ".private"):
        cli.write(f"{folder}/k.c", WORK.replace("work", "loop").replace("N", "512"))
    cli.write("exp/simdgym.toml", '[[kernel]]\nsources = ["../src/k.c"]')
    assert cli.step("exp")["outcome"] == "OK"
    assert client.add_kernel(client.list_kernels(cli.folder / "exp")[0]).id
    cli.write("exp/simdgym.toml", '[[kernel]]\nsources = ["../.private/k.c"]')
    assert "did not send" in cli.refusal("loops", "exp")
