"""`tune` with a project's own compile commands."""

import json

import pytest
from project_support import built_output, configure, shell
from test_tune import PROGRAM, tune

SUM = """\
T sum(const T* x, int n) {
  T s = 0;
  #pragma clang loop vectorize_width(1) interleave_count(1)
  for (int i = 0; i < n; i++) s += x[i];
  return s;
}
"""
MAIN = """\
#include <stdio.h>
T sum(const T*, int), x[4096];
int main(void) {
  for (int i = 0; i < 4096; i++) x[i] = (i % 2 ? -1e4f : 1e4f) + 1.0f / (i + 1);
  for (int i = 0; i < 2000; i++) sum(x, 4096);
  printf("%.9g\\n", (double)sum(x, 4096));
}
"""


def program(name, element):
    definition = f"target_compile_definitions({name} PRIVATE T={element})"
    return f"add_executable({name} {name}.c sum.c)\n{definition}\n"


def apply_any_patch(cli, report):
    if report["patch"]:
        shell(cli, "git", "apply", report["patch"])


def test_a_level_after_ofast_takes_its_freedom_back(cli):
    cli.write("sum.c", SUM)
    cli.write("floats.c", MAIN)
    configure(cli, program("floats", "float"), flags="-Ofast -march=x86-64")
    report = tune(cli, "sum.c", "--function", "sum", "-p", "build")
    apply_any_patch(cli, report)
    assert built_output(cli, "floats") == "8.47070312\n"
    assert report["function_with_reordering"]["speedup"] > 1


def test_a_patch_holds_for_another_program_of_the_project(cli):
    for name, text in {"sum.c": SUM, "ints.c": MAIN, "floats.c": MAIN}.items():
        cli.write(name, text)
    words = ["sum.c", "--function", "sum", "-p", "build", "--", "ints.c"]
    configure(cli, program("ints", "int"))
    assert tune(cli, *words)["patch"]
    configure(cli, program("ints", "int") + program("floats", "float"))
    apply_any_patch(cli, tune(cli, *words))
    assert built_output(cli, "floats") == "8.47070312\n"


@pytest.mark.parametrize(("level", "times_function"), [("-O3", True), ("-O2", False)])
def test_the_gain_is_that_of_the_projects_own_build(cli, level, times_function):
    cli.write("a.c", PROGRAM.replace("static", "__attribute__((noinline))"))
    configure(
        cli, f"add_executable(a a.c)\ntarget_compile_options(a PRIVATE {level} -Wall -Werror)"
    )
    before = built_output(cli, "a")
    report = tune(cli, "a.c", "--function", "work", "-p", "build")
    assert (report["patch"], "function" in report) == ("out.patch", times_function), report
    assert (level in report["command"], "-march" in report["command"]) == (True, False)
    apply_any_patch(cli, report)
    assert built_output(cli, "a") == before


def test_the_target_is_the_projects(cli):
    cli.write("a.c", "#ifdef __SSE3__\n#error this is not the project's target\n#endif\n" + PROGRAM)
    configure(cli, "add_executable(a a.c)", flags="--param ssp-buffer-size=4")
    assert tune(cli, "a.c", "--function", "work", "-p", "build")["patch"]


def test_a_build_that_ignores_pragmas_gets_none(cli):
    cli.write("a.c", PROGRAM)
    configure(cli, "add_executable(a a.c)\ntarget_compile_options(a PRIVATE -O0)")
    report = tune(cli, "a.c", "--function", "work", "-p", "build")
    assert (report["patch"], "function" in report) == ("", False)


@pytest.mark.parametrize("words", [[], ["--hints-only"]])
def test_a_gcc_project_is_told_first_and_promised_nothing(cli, words):
    cli.write("a.c", PROGRAM)
    configure(cli, "add_executable(a a.c)", "gcc", "-ftracer")
    kernel = ["a.c", "--function", "work", "-p", "build"]
    done = cli.run("tune", *kernel, "--patch", "p", "--json", *words)
    assert b"GCC and other compilers ignore " in done.stderr.splitlines()[0]
    report = json.loads(done.stdout)
    assert (report["patch"], {"function", "program"} & report.keys()) == ("", set())
