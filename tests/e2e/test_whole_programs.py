"""`hot`, `harvest` and `tune --run`."""

import shutil

import pytest
from project_support import configure, iterations, shell, write_commands

from support import CLANG, Cli, is_running

# Each takes several times as long as the next, on any CPU.
COLUMNS = """\
void columns(int n, float* totals, const float* m) {
  for (int j = 0; j < n; j++) {
    totals[j] = 0;
    for (int i = 0; i < n; i++) totals[j] += m[i * n + j];
  }
}
"""
MAIN = """\
#include <stdio.h>
#include <stdlib.h>
#include "mix.h"
void columns(int n, float* totals, const float* m);
float m[200 * 200], totals[200];
int main(int argc, char** argv) {
  int n = 0, rounds = 0;
  FILE* file = fopen("size.txt", "r");
  if (!file || fscanf(file, "%d", &n) != 1 || scanf("%d", &rounds) != 1) return 3;
  for (int i = 0; i < n * n; i++) m[i] = 1.0f / (i + atoi(argv[1]));
  unsigned state = 1;
  for (int round = 0; round < rounds; round++) {
    columns(n, totals, m);
    state = mix(state + totals[round % n], 20 * n);
  }
  printf("%a %u\\n", totals[7], state);
}
"""
MIX = """\
static inline unsigned mix(unsigned state, int count) {
  while (count-- > 0) state = state * state + (state >> 7) + 1;
  return state;
}
"""
RUN = ["-p", "build", "--run", "build/a 3 < rounds.txt"]
SPIN = "volatile long x;\nvoid spin(long n) {\n  for (long i = 0; i < n; i++) x += i;\n}\n"


def build(cli, compiler, more=""):
    files = {"columns.c": COLUMNS, "main.c": MAIN, "mix.h": MIX, "size.txt": "200"}
    for name, text in {**files, "rounds.txt": "8000"}.items():
        cli.write(name, text)
    configure(
        cli,
        f"add_library(c columns.c)\nadd_executable(a main.c)\ntarget_link_libraries(a c)\n{more}",
        compiler,
    )
    shell(cli, "cmake", "--build", "build")


def spinner(cli, main, flags=""):
    cli.write("a.c", f"{SPIN}#include <pthread.h>\n#include <unistd.h>\n{main}")
    write_commands(cli, f"gcc -O2 {flags} -o a a.c")
    shell(cli, "sh", "-c", f"gcc -O2 {flags} -o a a.c")
    return ["-p", ".", "--run", "./a"]


@pytest.mark.parametrize("compiler", [CLANG, "gcc"], ids=["clang", "gcc"])
def test_hot_ranks_the_loops_of_a_build_without_debug_information(cli, compiler):
    build(cli, compiler)
    report = cli.json("hot", *RUN)
    first, second = report["loops"][:2]
    assert (first["file"], first["line"], first["function"]) == ("columns.c", 4, "columns")
    assert (first["transformable"], first["nest_line"]) == (True, 2)
    assert "vectorized" in first["vectorizer"]
    assert 0.5 < first["share"] <= report["in_loops"] <= 1.000001
    [inlined] = [loop for loop in report["loops"] if loop["file"] == "mix.h"]
    assert (inlined["function"], inlined["reason"]) == ("mix", "line 2: the loop has no counter")
    assert second["share"] < first["share"]
    assert not any("the command sets" in note for note in report["notes"])


def test_a_harvest_has_the_real_inputs_and_needs_nothing_of_the_project(cli, tmp_path_factory):
    build(cli, "gcc", "set_target_properties(a PROPERTIES UNITY_BUILD ON)")
    report = cli.json("harvest", *RUN, "--out", "nests", "--", "-I.")
    assert report["in_kernels"] > 0.95 * report["in_loops"], report
    assert "exists" in cli.refusal("harvest", *RUN, "--out", "nests")
    moved = Cli(tmp_path_factory.mktemp("else where"), *cli.flags)
    shutil.move(cli.folder / "nests", moved.folder)
    shutil.rmtree(cli.folder)
    listed = moved.json("kernels", "nests", "--check")
    assert listed["unusable"] == []
    assert iterations(moved, "nests", "--name", "a/columns.c:2") == [200 * 200]
    assert iterations(moved, "nests", "--name", "a/mix.h:2") == [4000]
    assert moved.step("nests", 4, 2, "--name", "a/columns.c:2")["outcome"] == "OK"


def test_tune_patches_a_whole_program_and_leaves_its_tree_alone(cli, tmp_path_factory):
    build(cli, "gcc")
    cli.write("rows.c", COLUMNS.replace("columns", "rows"))
    main = MAIN.replace("    columns(", "    rows(n, totals, m), columns(")
    count_run = 'if (getenv("RUNS")) fputc(0, fopen(getenv("RUNS"), "a"));'
    cli.write("main.c", main.replace("  printf(", f"  {count_run}\n  printf("))
    cli.write("rounds.txt", "600")
    configure(cli, "add_executable(a main.c columns.c rows.c)", "gcc", "-Wno-implicit")
    shell(cli, "cmake", "--build", "build")
    before = shell(cli, "sh", "-c", RUN[-1])
    tree = {path: path.read_bytes() for path in cli.folder.rglob("*") if path.is_file()}

    runs = tmp_path_factory.mktemp("runs") / "count"
    run = [*RUN[:-1], f"RUNS={runs} {RUN[-1]}"]
    report = cli.json("tune", *run, "--patch", "out.patch", "--seconds", 40, "--budget-ms", 3)
    assert runs.stat().st_size > 12, "the checks lack the command's variable"
    assert any("sets RUNS for a." in note for note in report["notes"])
    assert {path: path.read_bytes() for path in tree} == tree
    assert report["program"]["low"] > 1, report
    changed = {loop["file"] for loop in report["hot_loops"] if loop["change"]}
    assert changed == {"columns.c", "rows.c"}, report
    assert all(loop["change"] or loop["obstacle"] for loop in report["hot_loops"])
    shell(cli, "git", "apply", "out.patch")
    shell(cli, "cmake", "--build", "build")
    assert shell(cli, "sh", "-c", RUN[-1]) == before


def test_a_command_that_fails_says_how(cli):
    words = spinner(cli, 'int main(void) { spin(50000000); write(2, "no input", 8); return 3; }')
    message = cli.refusal("hot", *words)
    assert "exited with status 3" in message
    assert "no input" in message
    assert cli.json("hot", *words[:-1], "./a || true")["loops"][0]["line"] == 3


def test_a_command_that_never_ends_is_ranked_and_ended_but_not_tuned(cli):
    words = spinner(cli, "int main(void) { for (;;) spin(1000); }", "-static")
    words = [*words[:-1], "./a & echo $! > pid; wait", "--run-limit", 0.5]
    report = cli.json("hot", *words)
    assert (report["loops"][0]["line"], "was stopped after 0.5 s" in report["notes"][0]) == (
        3,
        True,
    )
    assert not is_running(int((cli.folder / "pid").read_text()))
    assert "does not end within 0.5 s" in cli.refusal("tune", *words, "--patch", "p")


@pytest.mark.parametrize(
    ("main", "note", "obstacle"),
    [
        (
            "int main(void) { if (fork()) return wait(0) < 0; spin(50000000); }",
            "a forks",
            "a process that the program forks",
        ),
        (
            "void* run(void* p) { spin(50000000); return p; }\n"
            "int main(void) { pthread_t t; pthread_create(&t, 0, run, 0); pthread_join(t, 0); }",
            "a starts threads",
            "other threads are running",
        ),
    ],
    ids=["fork", "thread"],
)
def test_other_processes_and_threads_are_ranked_but_not_cut_out(cli, main, note, obstacle):
    done = cli.run("harvest", *spinner(cli, main, "-w"), "--out", "nests")
    assert done.returncode == 2
    assert all(text in done.stdout.decode() for text in ("a.c:3", note, obstacle)), done.stdout
    assert not (cli.folder / "nests").exists()


def test_a_stripped_program_is_known_by_its_bytes_and_a_stale_one_is_not(cli):
    build(cli, "gcc", "target_link_options(a PRIVATE -s)")
    assert {"columns", "mix"} <= {loop["function"] for loop in cli.json("hot", *RUN)["loops"]}
    cli.write("columns.c", COLUMNS.replace("+= m", "*= 3 - m"))
    cli.write("main.c", "int main(void) {}")
    report = cli.json("hot", *RUN)
    assert (report["loops"], "build it again" in report["notes"][-1]) == ([], True)


def test_a_program_may_write_into_a_folder_but_not_over_its_input(cli):
    main = """
        #include <stdio.h>
        int main(int argc, char** argv) {
          long n = 0;
          FILE* in = fopen("size", "r");
          fscanf(in, "%ld", &n);
          if (!fopen(getenv("OUT") ?: "out/log", "w")) return 1;
          for (int i = 0; i < 500; i++) spin(n);
        }
    """
    words = spinner(cli, "#include <stdlib.h>\n" + main.replace("        ", ""))
    cli.write("size", "100000")
    cli.write("out/other", "")
    assert cli.json("harvest", *words, "--out", "first")["in_kernels"] > 0
    done = cli.run("harvest", *words[:-1], "OUT=size ./a", "--out", "second")
    assert b"size after the program has read it" in done.stdout


def test_tune_says_at_once_what_gcc_cannot_be_given(cli):
    words = spinner(cli, "int main(void) { spin(50000000); }")
    done = cli.run("tune", *words, "--patch", "p")
    assert b"and the nest cannot be transformed" in done.stdout
    assert (done.returncode, b"capturing the input of" in done.stderr) == (0, False)
