"""The built-in corpus, folders and manifests."""

import collections
import os

import gymnasium
import pytest
from simdgym.v1 import gym_pb2

from support import CODELET

SCALE = "void {}(int* x, int n) {{ for (int i = 0; i < n; i++) x[i] = 3 * x[i] + 1; }}\n"
READER = """\
#include <stdio.h>
#include <stdlib.h>
static int x[500];
static void scale(int n) { for (int i = 0; i < n; i++) x[i] = x[i] * FACTOR + 1; }
int main(int argc, char** argv) {
  int n = 0;
  FILE* file = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (!file || fscanf(file, "%d", &n) != 1 || n != 500) return 9;
  scale(0);
  scale(n);
}
"""


def by_name(kernels, field):
    return {kernel["name"]: kernel[field] for kernel in kernels}


def test_the_builtin_corpus_is_split_by_family(client):
    kernels = client.list_kernels()
    assert len({kernel.name for kernel in kernels}) == len(kernels) >= 150
    families = collections.defaultdict(set)
    for kernel in kernels:
        families[kernel.split].add(kernel.family)
    assert families.pop("validation") == {"signal", "stride", "string"}
    assert families.pop("test") == {"dense_algebra", "image", "stencil"}
    assert [len(names) for names in families.values()] == [10]


def test_every_builtin_variant_differs_from_the_others(client):
    def source(kernel):
        request = gym_pb2.ObserveRequest(kernel={"kernel": kernel.id}, observe={"source": True})
        return client.observe(request).source

    sources = {kernel.name: source(kernel) for kernel in client.list_kernels()}
    assert len(set(sources.values())) == len(sources)
    longer = sources["builtin/saxpy"].replace(b"N = 2048", b"N = 100000")
    assert sources["builtin/saxpy_n100000"] == longer


def test_a_folder_of_codelets_with_some_that_cannot_be_used(cli):
    files = {
        "good.c": CODELET,
        "sub folder/good.c": CODELET,
        "saved.c": b"\xef\xbb\xbf// caf\xe9\r\n" + CODELET.replace("\n", "\r\n").encode(),
        "empty.c": "\n",
        "binary.c": b"\0\1",
        "flat.c": "int one(void) { return 1; }",
        "broken.c": CODELET.replace("3 *", "3 @"),
        "crash.c": CODELET.replace("b[i] = i", "*(volatile int*)0 = 1"),
        "caf\udce9.c": CODELET,
        ".hidden/other.c": CODELET,
        "notes.txt": "for",
    }
    for name, content in files.items():
        cli.write(f"set/{name}", content)
    os.symlink("nowhere", cli.folder / "set/link.c")
    lazy = cli.json("kernels", "set")
    assert by_name(lazy["kernels"], "id") == dict.fromkeys(
        ["broken", "crash", "good.c", "saved", "sub folder/good.c"], ""
    )
    checked = cli.json("kernels", "set/", "--check")
    assert list(by_name(checked["kernels"], "id")) == ["good.c", "saved", "sub folder/good.c"]
    reasons = by_name(checked["unusable"], "reason")
    expected = {"empty": "empty", "binary": "binary", "flat": "no function with a loop"}
    expected |= {"broken": "error:", "crash": "SIGSEGV", "link": "be read", "caf?": "be read"}
    assert reasons.keys() == expected.keys()
    assert all(expected[name] in reasons[name] for name in expected), reasons
    assert cli.step("set", 4, 2, "--name", "saved")["outcome"] == "OK"
    assert "choose one with --name" in cli.refusal("loops", "set")
    assert "it is empty" in cli.refusal("loops", "set", "--name", "empty")


def write_suite(cli):
    """In PolyBench's layout."""
    cli.write("suite/utilities/polybench.h", "int* make(int n);")
    cli.write(
        "suite/utilities/polybench.c",
        "#include <stdlib.h>\nint* make(int n) { return calloc(n, sizeof(int)); }",
    )
    cli.write("suite/utilities/template.c", "int main(void) {}")
    for group, name in (("maps", "two-step"), ("maps", "other"), ("more/deep", "third")):
        cli.write(f"suite/{group}/{name}/{name}.h", "#ifdef SMALL_DATASET\n#define N 300\n#endif\n")
        function = "kernel_" + name.replace("-", "_")
        kernel = SCALE.format(function).replace("{ for", "{\n#pragma scop\nfor")
        cli.write(
            f"suite/{group}/{name}/{name}.c",
            f'#include <polybench.h>\n#include "{name}.h"\nstatic {SCALE.format("fill")}'
            f"static {kernel}int main(void) {{ int* x = make(N); fill(x, N); {function}(x, N); }}",
        )


def test_a_folder_in_polybenchs_layout(cli, private_cli):
    write_suite(cli)
    listing = cli.json("kernels", "suite", "--check")
    assert listing["unusable"] == []
    families = by_name(listing["kernels"], "family")
    assert families == {"other": "maps", "two-step": "maps", "third": "more/deep"}
    assert by_name(listing["kernels"], "source")["two-step"]["function"] == "kernel_two_step"
    assert len(private_cli.json("kernels", "suite/maps", "--check")["kernels"]) == 2
    resized = cli.json("kernels", "suite", "--check", "--", "-DMINI_DATASET")
    assert "undeclared identifier 'N'" in resized["unusable"][0]["reason"]


def test_a_folder_of_small_programs_and_a_library(cli):
    cli.write("set/common.h", "void fill(int*, int); void add(int*, int);")
    cli.write("set/common.c", SCALE.format("fill"))
    cli.write("set/adding.c", SCALE.format("add"))
    main = "int x[400]; int main(void) { fill(x, 400); add(x, 9); work(x, 400); spare(x, 400); }"
    for name, mark in (("a_1", "__attribute__((noinline)) "), ("b_1", "")):
        functions = mark + SCALE.format("work") + SCALE.format("spare")
        cli.write(f"set/{name}.c", f'#include "common.h"\n{functions}{main}')
    old_style = "void old(x, n) int* x; int n; { while (n--) x[n]++; }"
    cli.write("set/library.c", old_style)
    cli.write("set/class.cc", f"namespace a {{ struct B {{ public: {SCALE.format('f')} }}; }}"
              + SCALE.format("g"))  # fmt: skip
    listing = cli.json("kernels", "set", "--check")
    assert listing["unusable"] == []
    assert by_name(listing["kernels"], "synthetic_inputs") == {
        **dict.fromkeys(["a_1", "b_1:work", "b_1:spare"], False),
        **dict.fromkeys(["class:a::B::f", "class:g", "library"], True),
    }


def test_a_program_whose_loops_are_in_other_files(cli):
    cli.write("set/main.c", "void gain(int*, int); int x[99]; int main(void) { gain(x, 99); }")
    cli.write("set/dsp.c", SCALE.format("gain"))
    cli.write("set/codelet.c", "float gain;\n" + CODELET)
    listing = cli.json("kernels", "set", "--check")
    assert by_name(listing["kernels"], "synthetic_inputs") == {"codelet": False, "dsp": False}
    assert listing["unusable"] == []


def test_a_file_lists_its_functions(cli):
    branches = "#if A\nvoid f(int* x) {\n#else\nvoid f(long* x) {\n#endif\nwhile (*x--) {} }\n"
    cli.write("a.cc", f"namespace a::b {{\n{branches}{SCALE.format('g')} }}")
    assert list(by_name(cli.json("kernels", "a.cc")["kernels"], "id")) == ["a:a::b::f", "a:a::b::g"]


MANIFEST = """\
# Café
version = 1
flags = ["-DFACTOR=3"]
family = "readers"

[[kernel]]
name = "=second call"
sources = ["src/read er.c"]
function = "scale"
arguments = ["data/size.txt"]
inputs = ["data/size.txt"]
call = 2
split = "test"

[[kernel]]
sources = ["codelet.c"]

[[kernel]]
sources = ["typo.c"]
funktion = "f"
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16"])
def test_a_manifest(cli, encoding):
    cli.write("my set/simdgym.toml", MANIFEST.replace("\n", "\r\n").encode(encoding))
    cli.write("my set/src/read er.c", READER)
    cli.write("my set/data/size.txt", "500")
    cli.write("my set/codelet.c", CODELET)
    listing = cli.json("kernels", "my set", "--check")
    assert by_name(listing["kernels"], "split") == {"=second call": "test", "codelet": ""}
    assert listing["kernels"][1]["family"] == "readers"
    assert "line 20: there is no key 'funktion'" in by_name(listing["unusable"], "reason")["typo"]
    assert cli.step("my set/simdgym.toml", 4, 2, "--name", "=second call")["outcome"] == "OK"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[kernel]\n", "set.TOML: line 1"),
        ("version = 2\n[[kernel]]", "only version 1"),
        ("flags = '-O2'\n[[kernel]]", "'flags' must be a list of strings"),
        ("", "no [[kernel]]"),
    ],
)
def test_a_faulty_manifest(cli, text, message):
    assert message in cli.refusal("kernels", cli.write("set.TOML", text))


def test_an_input_file_is_part_of_the_kernel(cli):
    def kernel(size):
        data = cli.folder.parent / f"{cli.folder.name}-size.txt"
        data.write_text(size)
        words = ["--function", "scale", "--input", data, "--arg", data, "--", "-DFACTOR=2"]
        listing = cli.json("kernels", cli.write("read.c", READER), "--check", *words)
        return [*listing["kernels"], *listing["unusable"]][0]

    good, bad = kernel("500"), kernel("499")
    assert good["id"] != bad["id"]
    assert good["reason"] == ""
    assert "status 9" in bad["reason"]


@pytest.mark.parametrize("name", ["nowhere", "empty"])
def test_a_folder_with_nothing_to_list(cli, name):
    (cli.folder / "empty").mkdir()
    assert name in cli.refusal("kernels", name)


def test_an_environment_passes_over_what_cannot_be_used(cli, server):
    cli.write("set/good.c", CODELET)
    cli.write("set/empty.c", "")
    cli.write("set/crash.c", CODELET.replace("b[i] = i", "*(volatile int*)0 = 1"))
    options = {"dataset": cli.folder / "set", "server": server.address, "budget_ms": 2}
    with gymnasium.make("simdgym/Vectorize-v0", **options) as env:
        with pytest.warns(UserWarning, match="leaving out") as warnings:
            names = {env.reset(seed=seed)[1]["kernel"] for seed in range(12)}
        assert (names, len(warnings)) == ({"good"}, 2)
        assert env.step(7)[4]["outcome"] == "OK"


def test_an_environment_draws_from_one_split(client, server):
    splits = {kernel.name: kernel.split for kernel in client.list_kernels()}
    with gymnasium.make("simdgym/Vectorize-v0", server=server.address, split="test") as env:
        assert {splits[env.reset(seed=seed)[1]["kernel"]] for seed in range(9)} == {"test"}
