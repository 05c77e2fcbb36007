"""Patches. The gains here are several-fold, so that no noise can hide them."""

import subprocess

import numpy as np
import pytest
import simdgym
from agent_support import altered
from simdgym.agents import SHIPPED_AGENT, Agent

# The loop's own pragma holds it back, which any machine will notice.
PROGRAM = """\
#include <stdio.h>
unsigned char x[4096]; // café
static void work(int n) {
\t#pragma clang loop vectorize_width(1) interleave_count(1)
\tfor (int i = 0; i < n; i++) x[i] = (x[i] + i) ^ 85;
}
int main(int argc, char** argv) {
  for (int i = 0; i < 2000; i++) work(4095 + argc);
  printf("%d\\n", x[77]);
}"""
SUM = """\
#include <stdio.h>
float x[2000];
static float sum(int n) {
  float s = 0;
  for (int i = 0; i < n; i++) s += x[i];
  return s;
}
int main(int argc, char** argv) {
  float total = 0;
  for (int i = 0; i < 2000; i++) x[i] = 1.0f / (i + argc);
  for (int i = 0; i < 2000; i++) total += x[i] = sum(1999 + argc) / 4000;
  printf("%.9g\\n", total);
}
"""
CANNOT_GAIN = "int x[999]; void loop(void) { for (int i = 1; i < 999; i++) x[i] += x[x[i - 1]]; }"


def tune(cli, *words):
    seconds = [] if "--seconds" in words else ["--seconds", 4]
    # Whether an unroll count wins too is luck, and it would change the patch's form.
    return cli.json(
        "tune", "--patch", "out.patch", "--grid=full", *seconds, "--budget-ms", 3, *words
    )


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [
        (
            ["git", "apply"],
            "src/my work.c",
            b"\xef\xbb\xbf" + PROGRAM.replace("\n", "\r\n").encode(),
        ),
        (["patch", "-p1", "-i"], 'src/a "b".c', PROGRAM.replace("\n", "\r\n").encode("latin-1")),
    ],
    ids=["git", "patch"],
)
def test_a_patch_changes_the_pragma_and_no_other_byte(cli, command, name, content):
    path = cli.folder / cli.write(name, content)
    report = tune(cli, name, "--function", "work")
    assert path.read_bytes() == content
    assert report["program"]["low"] > 1
    assert "the program's output is the same" in report["notes"]
    subprocess.run([*command, "out.patch"], cwd=cli.folder, check=True)
    factors = report["loops"][0]["factors"]
    pragma = "vectorize_width({width}) interleave_count({interleave})".format(**factors)
    old = b"vectorize_width(1) interleave_count(1)"
    assert path.read_bytes() == content.replace(old, pragma.encode()) != content

    if tune(cli, name, "--function", "work")["patch"]:
        subprocess.run([*command, "out.patch"], cwd=cli.folder, check=True)
    assert path.read_bytes().count(b"#pragma") == 1


def test_floats_keep_their_order_unless_told_otherwise(cli):
    strict = tune(cli, cli.write("sum.c", SUM))
    assert (strict["patch"], strict["reason"]) == (
        "",
        "no schedule and no pragma was found that makes the function faster",
    )
    assert "reorder floats" in strict["loops"][0]["reason"]
    assert strict["function_with_reordering"]["low"] > 1
    assert not (cli.folder / "out.patch").exists()
    assert tune(cli, "sum.c", "--fp", "pragma")["patch"] == "out.patch"
    assert (
        "\n+  #ifdef __clang__\n+  #pragma clang loop vectorize_width("
        in (cli.folder / "out.patch").read_text()
    )


def test_a_sum_that_a_hint_already_reorders_keeps_its_order(cli):
    loop = "  for (int i = 0; i < n"
    hint = "#pragma clang loop vectorize_width(2) interleave_count(1)\n"
    report = tune(cli, cli.write("sum.c", SUM.replace(loop, hint + loop)))
    assert (report["patch"], report["function_with_reordering"]["low"] > 1) == ("", True)


def test_a_pragma_that_would_reorder_once_inlined_is_dropped(cli):
    # Alone, the function does not know that `add` is set, and only its other copy runs.
    source = """\
        unsigned char x[4096];
        float y[4096], total;
        static void work(int n, int add) {
          float s = 0;
          #pragma clang loop vectorize_width(1) interleave_count(1)
          for (int i = 0; i < n; i++) {
            x[i] = (x[i] + i) ^ 85;
            if (__builtin_constant_p(add)) s += y[i];
          }
          total = s;
        }
        int main(int argc, char** argv) { work(4095 + argc, 1); }"""
    report = tune(cli, cli.write("a.c", source))
    assert report["patch"] == ""
    assert "once the function is inlined" in report["loops"][0]["reason"]


def test_a_pragma_that_helps_only_the_inlined_copy_is_found(cli):
    # Alone, the function calls through a pointer, which no pragma can vectorize.
    source = """\
        #include <stdio.h>
        unsigned char x[4096];
        static unsigned char mix(unsigned char value) { return (value + 3) ^ 85; }
        static void work(int n, unsigned char (*change)(unsigned char)) {
          #pragma clang loop vectorize_width(1) interleave_count(1)
          for (int i = 0; i < n; i++) x[i] = change(x[i]);
        }
        int main(int argc, char** argv) {
          for (int i = 0; i < 5000; i++) work(4095 + argc, mix);
          printf("%d", x[77]);
        }"""
    report = tune(cli, cli.write("a.c", source), "--function", "work")
    assert (report["patch"], report["loops"][0]["factors"]["width"] > 1) == ("out.patch", True)
    assert any("chosen by timing the whole program" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("effect", "reason"),
    [
        ("return __LINE__;", "differs in its exit status"),
        ('printf("%d", __LINE__); fprintf(stderr, "%d", getpid());', "differs in standard output"),
        ('printf("%d", getpid()); fprintf(fopen("f", "w"), "%d", __LINE__);', "in the file f"),
        ('printf("took %d us", getpid());', "cannot compare"),
        ("__builtin_trap();", "does not run to its end"),
        ("usleep(100000 * (__LINE__ - 9));", "is slower"),
    ],
)
def test_the_whole_program_is_checked(cli, effect, reason):
    # The patch splits the pragma, which moves every later line down by one.
    source = f"""\
        #include <stdio.h>
        #include <unistd.h>
        unsigned char x[4096];
        void work(int n) {{
          #pragma clang loop vectorize(disable) unroll(disable)
          for (int i = 0; i < n; i++) x[i] = (x[i] + i) ^ 85;
        }}
        int main(int argc, char** argv) {{
          work(4095 + argc); {effect}
        }}"""
    report = tune(cli, cli.write("a.c", source))
    assert (report["patch"], reason in report["reason"]) == ("", True), report


def test_an_agents_best_actions_take_the_place_of_the_search(cli):
    report = tune(cli, cli.write("sum.c", SUM), "--fp", "pragma", "--top", 2)
    factors = report["loops"][0]["factors"]
    program = simdgym.Program(cli.folder / "sum.c", "sum")
    with simdgym.VectorizeEnv(program, cli.flags[1], "candidates") as env:
        [scores] = Agent.load().scores([env.reset()[0]], cautious=False)
        ranked = [env.factors[action] for action in np.argsort(-scores, kind="stable") if action]
    # The second is the best of another width, since one width's actions win or lose together.
    best = [ranked[0], next(each for each in ranked if each[0] != ranked[0][0])]
    assert (report["patch"], (factors["width"], factors["interleave"]) in best) == (
        "out.patch",
        True,
    )


def test_a_strict_agent_offers_nothing_for_a_sum_and_tells_of_another_cpu(cli):
    facts = Agent.load().facts | {"cpu_names": "Z80", "cpu_identities": "8 bits"}
    altered(SHIPPED_AGENT, cli.folder / "my model", facts=facts)
    report = tune(cli, cli.write("sum.c", SUM), "--model", "my model")
    assert (report["patch"], report["loops"][0]["reason"]) == (
        "",
        "the agent has no other action for it",
    )
    assert any(note.startswith("the model learned on Z80, not on") for note in report["notes"])


def test_a_loop_that_cannot_gain_says_why(cli):
    # Unrolling it does gain on some CPUs.
    flags = ["--grid=full", "--hints-only", "--patch", "p", "--seconds", 2]
    text = cli.output("tune", cli.write("a.c", CANNOT_GAIN), *flags).decode()
    assert "No patch was written" in text
    assert "changes its code: " in text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--patch", "a.c"], "would overwrite a.c"),
        (["--patch", "util.c", "--", "util.c"], "would overwrite util.c"),
        (["--patch", "util.c"], "is not a patch"),
        (["--patch", "p", "--cc", "gcc", "--hints-only"], "'gcc' is not clang"),
        (["--patch", "p", "--cc", "/bin/false"], "as the compiler"),
        (["--patch", "p", "--model", "a.c"], "holds no simdgym model"),
    ],
)
def test_a_bad_command(cli, words, message):
    cli.write("util.c", "int util;")
    assert message in cli.refusal("tune", cli.write("a.c", SUM), *words)
    assert [(cli.folder / name).read_text() for name in ("a.c", "util.c")] == [SUM, "int util;"]


def test_a_timer_switches_no_check_off(cli):
    source = PROGRAM.replace("x[77]);", 'x[77]);\n  fprintf(stderr, "%d us", getpid());')
    report = tune(cli, cli.write("a.c", "#include <unistd.h>\n" + source), "--function", "work")
    assert report["patch"] == "out.patch"
    assert any("except for words in standard error" in note for note in report["notes"])


def test_a_timer_and_a_hint_that_reorders_let_no_sum_through(cli):
    source = """\
        #include <stdio.h>
        #include <time.h>
        float x[4096], y[4096], t;
        static void add_into(float* restrict y, const float* restrict x, int step, int n) {
          #pragma clang loop vectorize_width(1) interleave_count(1)
          for (int i = 0; i < n; i++) y[i * step] += x[i];
        }
        __attribute__((noinline)) float norm(void) {
          float s = 0;
          #pragma clang loop vectorize(enable)
          for (int i = 0; i < 4096; i++) s += y[i] * y[i];
          return s;
        }
        int main(int c, char** v) {
          for (int i = 0; i < 4096; i++) x[i] = (i % 2 ? -1e4f : 1e4f) + 1.0f / (i + c);
          for (int i = 0; i < 3000; i++) add_into(y, x, c, 4095 + c);
          add_into(&t, x, 0, 4096);
          printf("total %.9g, norm %g\\n", t, norm());
          fprintf(stderr, "%ld us\\n", clock());
        }"""
    report = tune(cli, cli.write("a.c", source), "--function", "add_into")
    assert all(loop["factors"]["width"] == 1 for loop in report["loops"] if not loop["reason"])


def test_an_earlier_patch_is_set_aside_and_kept(cli):
    earlier = [f"--- a/sum.c\n+++ b/sum.c\n{number}" for number in range(2)]
    for text in earlier:
        cli.write("out.patch", text)
        assert tune(cli, cli.write("a.c", CANNOT_GAIN))["patch"] == ""
        assert not (cli.folder / "out.patch").exists()
    assert [path.read_text() for path in sorted(cli.folder.glob("out.patch.*"))] == earlier


def test_an_earlier_patch_is_set_aside_after_an_error_too(cli):
    cli.refusal("tune", "missing.c", "--patch", cli.write("out.patch", "--- a/sum.c\n"))
    assert [path.name for path in cli.folder.glob("out.patch*")] == ["out.patch.old"]


def test_the_program_gets_copies_of_the_users_files(cli):
    writes = 'for (int i = 1; i < argc; i++) fprintf(fopen(argv[i], "a"), "%d", x[7]);'
    cli.write(
        "a.c", PROGRAM.replace("4095 + argc", "4093 + argc").replace("  printf", writes + "printf")
    )
    words = ["--arg", cli.folder / cli.write("data", "mine"), "--arg", cli.folder / "new"]
    assert tune(cli, "a.c", "--function", "work", "--call", 1, *words)["patch"]
    assert ((cli.folder / "data").read_text(), (cli.folder / "new").exists()) == ("mine", False)


def test_a_pragma_that_changes_no_code_in_the_program_is_dropped(cli):
    # Alone, the function does not know that it is always given a short array.
    source = PROGRAM.replace("static", "__attribute__((noinline)) static").replace(
        "4095 + argc", "0"
    )
    source = source.replace("i < n", "i < (__builtin_constant_p(n) ? 1 : 4096)")
    report = tune(cli, cli.write("a.c", source), "--function", "work")
    assert (report["patch"], "function" in report) == ("", False), report
