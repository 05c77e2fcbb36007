"""The gate for patches, asked about a pragma of the test's own, so that no search can avoid it."""

import os

import pytest
import simdgym
from project_support import shell, write_commands
from simdgym.suggest._gate import Edit, FileToPatch, pass_through_gate
from simdgym.v1 import gym_pb2, kernel_pb2

from support import CLANG

PRAGMA = b"#pragma clang loop vectorize_width(4) interleave_count(2)\n"
GUARDED = b"#ifdef __clang__\n" + PRAGMA + b"#endif\n"
SUM = """\
T sum(const T* x, int n) {
  T s = 0;
  for (int i = 0; i < n; i++) s += x[i];
  return s;
}
"""
SCALE = "void scale(float* x, int n) {\n  for (int i = 0; i < n; i++) x[i] = x[i] * 3 + 1;\n}\n"
ADD_INTO = """\
static void add_into(float* restrict y, const float* restrict x, int step) {
  for (int i = 0; i < 4096; i++) y[i * step] += x[i];
}
void add_each(float* restrict y, const float* restrict x, int step) { add_into(y, x, step); }
"""
ADD_ALL = (
    "void add_all(float* restrict total, const float* restrict x) { add_into(total, x, 0); }\n"
)
OWN_HINT = """\
float norm(const float* x) {
  float s = 0;
  #pragma clang loop vectorize_width(4) interleave_count(2)
  for (int k = 0; k < 4096; k++) s += x[k];
  return s;
}
"""
INTS = f"{CLANG} -O3 -DT=int -o ints.o -c a.c"


@pytest.fixture
def objection(cli, client, monkeypatch):
    """To `pragma` before the loop over i, in a.c or its header. No file may change."""
    monkeypatch.chdir(cli.folder)

    def ask(
        function,
        *flags,
        project="",
        fp=kernel_pb2.STRICT,
        pragma=GUARDED,
        compiler="",
        source="a.c",
    ):
        program = simdgym.Program(
            source, function, flags, compile_commands=project, compile_only=True
        )
        kernel = client.add_kernel(program)
        request = gym_pb2.ListLoopsRequest(kernel=kernel.id)
        seen = client.observe(
            gym_pb2.ObserveRequest(kernel=request, observe={"source": True, "bundle": True})
        )
        file = os.path.normpath(client.list_loops(request).file)
        subject = FileToPatch(kernel, seen.bundle, file, seen.source, client.server_info().compiler)
        at = seen.source.index(b"  for (int i")
        before = {path: path.stat().st_ctime_ns for path in cli.folder.rglob("*")}
        verdict = pass_through_gate(
            subject, [Edit(at, at, pragma)], kernel_pb2.CompileSettings(fp=fp), compiler
        )
        assert before == {path: path.stat().st_ctime_ns for path in cli.folder.rglob("*")}
        assert bool(verdict.patch) != bool(verdict.objections[0])
        return verdict.objections[0]

    return ask


@pytest.mark.parametrize("others", ["", OWN_HINT], ids=["alone", "beside a hint that reorders"])
def test_a_caller_can_make_a_sum(cli, objection, others):
    cli.write("a.c", ADD_INTO + others)
    assert objection("add_each") == ""
    cli.write("a.c", ADD_INTO + ADD_ALL + others)
    assert "reorders floats" in objection("add_each")
    assert objection("add_each", fp=kernel_pb2.PRAGMA) == ""


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (f"{CLANG} -O3 -DT=long -c a.c", ""),
        (f"{CLANG} -O3 -Werror -DT=long -lm -L . -Wl,--as-needed -o app a.c", ""),
        ("gcc -O3 -Wall -Werror -DT=float -c a.c", ""),
        (f"{CLANG} -O0 -DT=float -c a.c", ""),
        (f"{CLANG} -O3 -c unrelated.c", ""),
        ("gfortran-that-is-missing -c b.f90", ""),
        (f"{CLANG} -O3 -DT=float -c a.c", "reorders floats"),
        (f"ccache {CLANG} -Os -MD -DT=double -c link.c", "reorders floats"),
        (f"{CLANG} -O2 -c unity.c", "reorders floats"),
        (f"{CLANG} -O2 -c unity.CPP", "reorders floats"),
        (f"{CLANG} -cc1 -emit-obj -DT=int a.c", ""),
        (f"{CLANG} -O3 --coverage -fsave-optimization-record -DT=int -c a.c", ""),
        (f"{CLANG} -O2 -DT=float -include a.c -c unrelated.c", "reorders floats"),
        (f"{CLANG} -Ofast -DT=float -fno-vectorize -c a.c", "free to round differently"),
        (f"{CLANG} -O3 -flto -DT=long -c a.c", "cannot check"),
        (f"{CLANG} -O3 -c needs_generated.c", "cannot check whether"),
        ("missing-cc -c unrelated.c", "cannot check whether"),
        (f"{CLANG} -O3 -DT=none -c a.c", "fails even without a patch"),
        (f"{CLANG} -O3 '-DT=volatile int' -c a.c", "new warning"),
        (f"{CLANG} -O3 -Werror=pass-failed '-DT=volatile int' -c a.c", "it breaks"),
    ],
    ids=lambda text: text.replace(CLANG, "clang"),
)
def test_every_command_that_reads_the_file_is_asked(cli, objection, other, message):
    cli.write("a.c", SUM)
    (cli.folder / "link.c").symlink_to("a.c")
    for name in ("unity.c", "unity.CPP"):
        cli.write(name, f'#define T float\n#include "{cli.folder}/a.c"\n')
    cli.write("unrelated.c", "int unrelated;")
    cli.write("needs_generated.c", '#include "generated.h"\n')
    write_commands(cli, INTS, other)
    found = objection("sum", project=".")
    assert (message in found, bool(found)) == (True, bool(message)), found


def test_the_last_level_decides(cli, objection):
    cli.write("a.c", SUM)
    write_commands(cli, f"{CLANG} -Ofast -O3 -DT=float -c a.c")
    assert "reorders floats" in objection("sum", project=".")


@pytest.mark.parametrize("value", ["i * 0.1f + 0.3f", "sinf(i * 0.37f)"])
def test_a_table_that_the_compiler_works_out_stays_as_it_is(cli, objection, value):
    source = "#include <math.h>\nvoid fill(float* y) {\n"
    cli.write("a.c", source + f"  for (int i = 0; i < 24; i++) y[i] = {value};\n}}\n")
    write_commands(cli, f"{CLANG} -O3 -fno-math-errno -c a.c")
    assert "evaluates at compile time" in objection(
        "fill", project=".", pragma=b"#pragma nounroll\n"
    )


def test_another_instance_of_a_template_is_asked(cli, objection):
    template = "template <class T>\n" + SUM + "int ints(int* x, int n) { return sum(x, n); }\n"
    cli.write("a.cc", template)
    assert objection("ints", source="a.cc") == ""
    cli.write("a.cc", template + "template float sum(const float*, int);\n")
    assert "reorders floats" in objection("ints", source="a.cc")


@pytest.mark.parametrize("named", ["", CLANG])
def test_gcc_with_werror_is_asked(cli, objection, named):
    cli.write("a.c", SCALE)
    write_commands(cli, "gcc -O3 -Wall -Wlogical-op -Werror -c a.c")
    assert objection("scale", project=".", compiler=named) == ""
    assert "it breaks `gcc" in objection("scale", project=".", pragma=PRAGMA, compiler=named)


def test_a_precompiled_header_does_not_hide_the_patch(cli, objection):
    cli.write("scale.h", "static inline " + SCALE)
    cli.write("a.c", '#include "scale.h"\nvoid f(float* x, int n) { scale(x, n); }')
    shell(cli, "gcc", "-x", "c-header", "scale.h")
    write_commands(cli, "gcc -Wall -Werror -c a.c")
    assert objection("scale", project=".") == ""
    assert "it breaks" in objection("scale", project=".", pragma=PRAGMA)


def test_another_precompiled_header_stands_in_no_patchs_way(cli, objection):
    cli.write("a.c", SCALE)
    cli.write("b.c", "int b = B;")
    shell(cli, CLANG, "-x", "c-header", cli.write("b.h", "#define B 1\n"), "-o", "b.pch")
    write_commands(cli, f"{CLANG} -O3 -c a.c", f"{CLANG} -include-pch b.pch -c b.c")
    assert objection("scale", project=".") == ""


def test_a_header_needs_the_projects_commands(cli, objection):
    cli.write("add.h", ADD_INTO)
    cli.write("a.c", '#include "add.h"\n')
    cli.write("b.c", '#include "add.h"\n' + ADD_ALL)
    assert "with -p" in objection("add_each")
    write_commands(cli, f"{CLANG} -O3 -c a.c")
    assert objection("add_each", project=".") == ""
    write_commands(cli, f"{CLANG} -O3 -c a.c", f"{CLANG} -O3 -c b.c")
    assert "reorders floats" in objection("add_each", project=".")


def test_a_compiler_that_would_not_see_the_patch_cannot_tell(cli, objection):
    cli.write("a.c", SUM)
    cli.write("far-cc", f'#!/bin/sh\nexec env -u LD_PRELOAD {CLANG} "$@"\n')
    (cli.folder / "far-cc").chmod(0o755)
    write_commands(cli, INTS, "./far-cc -O3 -DT=float -c a.c")
    assert "cannot be shown a patched file" in objection("sum", project=".")
