"""Patches from the shipped agent. Its choices here are plain on any CPU."""

import json
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
import simdgym
from agent_support import altered
from simdgym.agents import SHIPPED_AGENT, Agent

from support import CLANG, FLOAT_SUM, Server, programs_started, start, step

HELD_BACK = """\
unsigned x[4096], y[4096]; // café
void work(void) {
\t#pragma clang loop vectorize_width(1) interleave_count(1)
\tfor (int i = 0; i < 4096; i++) x[i] += (y[i] * 3) ^ 85;
}"""
PRAGMA = rb"vectorize_width\(\d+\) interleave_count\(\d+\)"


@pytest.fixture
def suggest(cli):
    def run(*words, status=0):
        command = [Path(sys.executable).with_name("simdgym-agent"), "suggest", *cli.flags, *words]
        done = subprocess.run(command, cwd=cli.folder, capture_output=True, timeout=120)
        assert done.returncode == status, done.stderr.decode()
        return done.stdout, done.stderr.decode()

    return run


def apply(cli, patch, command=("git", "apply")):
    subprocess.run(command, input=patch, cwd=cli.folder, check=True)


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [
        (["git", "apply"], "src/my work.c", HELD_BACK.replace("\n", "\r\n").encode("utf-8-sig")),
        (
            ["patch", "-p1", "--binary"],
            'a "b".c',
            HELD_BACK.replace("\n", "\r\n").encode("latin-1"),
        ),
        (["patch", "-p1"], "é.cc", HELD_BACK.encode()),
    ],
    ids=["git", "patch", "c++"],
)
def test_a_patch_changes_the_pragma_and_no_other_byte(cli, suggest, command, name, content):
    path = cli.folder / cli.write(name, content)
    patch, _ = suggest(name)
    assert path.read_bytes() == content
    apply(cli, patch, command)
    assert path.read_bytes() != content
    assert re.sub(PRAGMA, b"", path.read_bytes()) == re.sub(PRAGMA, b"", content)
    assert suggest(name)[0] == b""


def test_floats_keep_their_order_unless_told_otherwise(cli, suggest):
    name = cli.write("a.c", FLOAT_SUM + HELD_BACK.replace("x[", "z["))
    patch, log = suggest(name)
    assert (patch.count(b"\n+"), "reorders" in log) == (2, False)
    patch, log = suggest(name, "--fp", "pragma")
    assert len(re.findall(rb"\n\+\s*#pragma", patch)) == 2
    assert re.findall(r"a\.c:(\d+): warning: \d+ x \d+ reorders", log) == ["4"]


def test_a_sum_that_a_hint_already_reorders_keeps_its_order(cli, suggest):
    hint = "#pragma clang loop vectorize_width(2) interleave_count(1)\n  for"
    name = cli.write("a.c", FLOAT_SUM.replace("  for", hint))
    assert (
        suggest(name)[0],
        b"+#pragma" in suggest(name, "--fp=pragma")[0].replace(b" ", b""),
    ) == (
        b"",
        True,
    )


def test_no_strict_patch_lets_clang_reorder(cli, suggest):
    """Each generated function is held back to scalar code, so that most get a pragma."""
    cli.output("generate", "--count", 12, "--seed", 5, "--with", "style=idiom", "--out", "out")
    hint = '_Pragma("clang loop vectorize_width(1) interleave_count(1)") for (int k'
    parts = [
        f"namespace k{number} {{\n{path.read_text().replace('for (int k', hint)}}}\n"
        for number, path in enumerate(sorted((cli.folder / "out").iterdir()))
    ]
    name = cli.write("all.cc", "#define restrict __restrict\n" + "".join(parts))

    def reorders():
        command = [CLANG, "-O3", "-march=native", "-w", "-S", "-o", "-", name, "-mllvm"]
        first, second = (
            subprocess.check_output([*command, f"-hints-allow-reordering={on}"], cwd=cli.folder)
            for on in ("true", "false")
        )
        return first != second

    apply(cli, suggest(name)[0])
    assert not reorders()
    apply(cli, suggest(name, "--fp=pragma")[0])
    assert reorders()


@pytest.mark.parametrize(
    "source",
    [
        """template <typename T> T sum(const T* __restrict x) {
             T s = 0;
             #pragma clang loop vectorize_width(1) interleave_count(1)
             for (int i = 0; i < 4096; i++) s += x[i];
             return s;
           }
           float of_floats(const float* x) { return sum(x); }
           int a[4096];
           int main() { return sum(a); }""",
        """#define SUM(x) s = 0; \\
             _Pragma("clang loop vectorize(disable)") for (int i = 0; i < 4096; i++) s += x[i];
           float of_floats(const float* x) { float s; SUM(x) return s; }
           int a[4096];
           int main() { int s; SUM(a) return s; }""",
    ],
    ids=["template", "macro"],
)
def test_text_that_other_code_shares_gets_no_width(cli, suggest, source):
    patch, _ = suggest(cli.write("a.cc", source))
    assert not re.search(rb"\n\+.*vectorize_width\((?!1\))", patch)


def test_nothing_is_run(cli, suggest, server, client):
    source = HELD_BACK.replace("void) {", "void) { extern void missing(void); missing();")
    (patch, _), started = programs_started(server, lambda: suggest(cli.write("a.c", source)))
    assert (b"+\t#pragma" in patch, started) == (True, 0)
    kernel = client.add_kernel(simdgym.Program(cli.folder / "a.c", "work", compile_only=True))
    assert not kernel.synthetic_inputs
    with pytest.raises(simdgym.UnusableKernelError, match="compile_only"):
        step(client, start(client, kernel.id))


def test_every_function_is_examined_and_one_can_be_named(cli, suggest):
    main = FLOAT_SUM.replace("float x[2048];\nfloat sum", "int main")
    lost = main.replace("int main", "#if 0\nint lost") + "#endif\n"
    name = cli.write("a.c", FLOAT_SUM + main + lost)
    patch, log = suggest(name, "--fp=pragma")
    assert (patch.count(b"+  #pragma"), "lost" in log) == (2, False)
    assert suggest(name, "--fp=pragma", "--function=sum")[0].count(b"+  #pragma") == 1


def test_overloads_and_instances_are_examined(cli, suggest):
    overload = FLOAT_SUM.replace("float x[2048];", "").replace("void", "int")
    template = overload.replace("float", "T").replace("T sum(int", "template <class T> T of(T* x")
    instances = "template float of(float*);\ntemplate double of(double*);\n"
    patch, log = suggest(
        cli.write("a.cc", FLOAT_SUM + overload + template + instances), "--fp=pragma"
    )
    assert (patch.count(b"+  #pragma"), "left out" in log) == (3, False)


def test_flags_come_from_the_command_line_or_the_project(cli, suggest):
    cli.write("include/sum.h", FLOAT_SUM.replace("2048", "N"))
    name = cli.write("src/a.c", '#include "sum.h"\n')
    command = {
        "directory": str(cli.folder),
        "file": name,
        "command": f"cc -Iinclude -DN=999 -march=x86-64-v3 -c {name}",
    }
    cli.write("compile_commands.json", json.dumps([command]))
    words = [name, "--function=sum", "--fp=pragma"]
    patch, _ = suggest(*words, "-p", ".")
    assert patch == suggest(*words, "--", "-Iinclude", "-DN=999", "-march=x86-64-v3")[0]
    assert patch.startswith(b"--- a/include/sum.h\n")
    assert "sum.h" in suggest(*words, status=2)[1]


def test_a_loop_in_a_system_header_is_refused(cli, suggest):
    source = (
        "#include <numeric>\nfloat f(float* x, int n) { return std::accumulate(x, x + n, 0.f); }"
    )
    log = suggest(cli.write("a.cc", source), "--function=std::accumulate", status=2)[1]
    assert "in the system header" in log


def test_it_warns_of_another_cpu_and_of_no_other(cli, suggest, client):
    info = client.server_info()
    facts = Agent.load().facts | {"cpu_identities": info.cpu_identity, "compiler": info.compiler}
    name = cli.write("a.c", HELD_BACK)
    ours = altered(SHIPPED_AGENT, cli.folder / "ours", facts=facts)
    assert "warning" not in suggest(name, "--model", ours)[1]
    log = suggest(name, "--model", ours, "--", "-march=x86-64", "-ffast-math")[1]
    assert ("not -march=x86-64" in log, "without -ffast-math" in log) == (True, True)
    theirs = altered(
        ours, cli.folder / "theirs", facts=facts | {"cpu_names": "Z80", "cpu_identities": "8"}
    )
    log = suggest(name, "--model", theirs)[1]
    assert re.search(r"learned on Z80, not on .* `simdgym-agent retrain`", log)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.c", FLOAT_SUM.replace("s += x", "s += nowhere"), "nowhere"),
        ("a.c", "int f(void) { return 1; }", "no function with a loop"),
        ("a.c", FLOAT_SUM.encode("utf-16"), "UTF-16"),
        ("a.txt", FLOAT_SUM, "not a C or C++ source"),
        ("a.json", "[]", "not a file of C or C++"),
    ],
)
def test_bad_input_is_named(cli, suggest, name, content, reason):
    patch, log = suggest(cli.write(name, content), status=2)
    assert (patch, reason in log) == (b"", True), log


def test_a_file_of_many_functions_is_compiled_once(cli, suggest, tmp_path):
    function = "void f{0}(int* x) {{\n  for (int i = 0; i < 999; i++) x[i] *= {0};\n}}\n"
    cli.write("many.c", "".join(function.format(number) for number in range(2, 42)))
    with Server(tmp_path / "server") as server:
        _, told = suggest("many.c", "--server", server.address)
    assert "of 40 tunable loop(s)" in told
    with sqlite3.connect(server.store / "store.sqlite") as store:
        assert 0 < store.execute("SELECT count(*) FROM records").fetchone()[0] < 10
