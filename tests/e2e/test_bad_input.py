"""Bad input gets exit status 2 and a message that names the cause."""

import pytest

from support import CODELET

HEADERS = "".join(
    f"#include <{name}.h>\n" for name in ["pthread", "stdio", "stdlib", "time", "unistd"]
)


def codelet(before="", init=""):
    return f"""{HEADERS}
        int a[999];
        void* idle(void* p) {{ pause(); return p; }}
        void init(void) {{ {init} }}
        void loop(void) {{ {before} for (int i = 0; i < 999; i++) a[i] += i; }}
    """


def test_a_source_that_does_not_compile_gets_clangs_diagnostic(cli):
    message = cli.refuse_source(b"/* \xe9 */ void loop(void) { oops = 1; }\n")
    assert "kernel.c:1:27: error: use of undeclared identifier 'oops'" in message


def test_a_flood_of_errors_still_arrives(cli):
    assert "error:" in cli.refuse_source(("int x = \xe9 + @;" * 400 + "\n") * 50)


@pytest.mark.parametrize(
    ("source", "words", "message"),
    [
        (CODELET, ["--function", "lop"], "no function 'lop' is defined; name one of these"),
        ("int main(void) { return 0; }", [], "no function 'loop'"),
        ("", [], "no function 'loop'"),
        (
            CODELET + "int main(void) { return 3; }",
            [],
            "never calls 'loop': it exited with status 3",
        ),
        (CODELET, ["--call", 2], "calls 'loop' 1 time(s), so there is no call 2"),
        ("int a; void loop(void) { a++; }", [], "has no loop"),
        (CODELET, ["--loop", 5], "there is no loop 5"),
        ('#include "gone.h"\n' + CODELET, [], "'gone.h' file not found"),
        ("void gone(void);\n" + codelet("gone();"), [], "undefined symbol: gone"),
        (
            "extern int b[99]; void init(void) {} void loop(void) { while (b[b[0]]--) {} }",
            [],
            "symbol: b",
        ),
        ("void loop(int* a) { for (int i = 0; i < 99; i++) a[i]++; }", [], "takes arguments"),
        (CODELET, ["--", "missing.c"], "cannot read"),
        (CODELET, ["--", "-Xclang", "-load"], "not supported"),
        (CODELET, ["--", "-I"], "needs a value"),
        (CODELET, ["--precision", "nan"], "precision"),
        (CODELET, ["--fp", "sloppy"], "sloppy not in"),
        (CODELET.encode("utf-16"), [], "UTF-16"),
    ],
    ids=lambda value: value if isinstance(value, str) and "{" not in value else "",
)
def test_the_cause_is_named(cli, source, words, message):
    assert message in cli.refuse_source(source, *words)


@pytest.mark.parametrize(
    ("before", "init", "message"),
    [
        ('printf("%d", a[3]);', "", "it does I/O"),
        ('fclose(fopen("/dev/null", "r"));', "", "it does I/O"),
        ("pthread_t t; pthread_create(&t, 0, idle, 0);", "", "starts threads"),
        ("", "pthread_t t; pthread_create(&t, 0, idle, 0);", "other threads are running"),
        ("fork();", "", "cannot be replayed"),
        ("", 'system("true");', "starts another process"),
        ("exit(0);", "", "it ends the program"),
        ("a[0] = __builtin_readcyclecounter();", "", "different results from the same input"),
        ("*(volatile int*)8 = 1;", "", "crashes with SIGSEGV"),
        ("", "*(volatile int*)8 = 1;", "killed by SIGSEGV"),
        ("", 'fputs("no input file", stderr); exit(1);', "it printed: no input file"),
        ("while (*(volatile int*)a == 0) {}", "", "longer than 3 s"),
        ("", "pause();", "did not call 'loop' within 3 s"),
        ("char* volatile p = malloc(3L << 30);", "", "over the limit of 4096 MB"),
        ("", "char* volatile p = malloc(1L << 36); *p = 1;", "memory limit is 4096 MB"),
    ],
)
def test_a_function_that_cannot_be_replayed_leaves_nothing_behind(
    cli, server, before, init, message
):
    programs = server.children("program")
    assert message in cli.refuse_source(codelet(before, init))
    assert set(server.children("program")) <= set(programs)
    assert cli.step("builtin/saxpy")["outcome"] == "OK"


def test_random_numbers_are_part_of_the_input(cli):
    assert cli.step_source(codelet("a[0] = rand();"))["outcome"] == "OK"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["loops", "builtin/nothing"], "there is no kernel 'builtin/nothing'"),
        (["kernels", "builtin/nothing"], "there is no kernel"),
        (["loops", "nothing.c"], "cannot read"),
        (["loops", __file__], "not a C or C++ source"),
        (["loops", "caf\udce9.c"], "not UTF-8"),
        (["loops", "builtin/dot", "--function", "f"], "takes no function"),
        (["step", "builtin/dot", "--vf", 4], "--if is required"),
        (["graph", "builtin/dot", "--format", "png"], "png not in"),
    ],
)
def test_a_bad_command_line(cli, words, message):
    assert message in cli.refusal(*words)


def test_a_compiler_crash_costs_one_worker(cli):
    assert "compiler crashed" in cli.refuse_source("#pragma clang __debug crash\n" + CODELET)
    assert cli.step_source(CODELET)["outcome"] == "OK"
