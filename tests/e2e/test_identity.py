"""A kernel's id covers every file of the user's that goes into it."""

import pytest
import simdgym
from project_support import configure, iterations, shell
from simdgym.v1 import gym_pb2
from sweep_support import QUICK

from support import CLANG, start, step

WORK = """\
float x[1 << 16];
void work(int n) { for (int i = 0; i < n; i++) x[i] = x[i] * 0.5f + 1; }
int size(void);
int main(void) { work(N); }
"""
OPTIONAL = '#if __has_include("NAME")\n#include "NAME"\n#else\n#define N 100\n#endif\n' + WORK
FUNCTION = ["--function", "work"]


def assert_measured_anew(cli, change, *words):
    """`change` gives the loop another trip count."""
    origins = []
    for count in (300, 300, 60000):
        change(count)
        assert iterations(cli, "a.c", *FUNCTION, *words) == [count]
        origins.append(cli.step("a.c", 1, 1, *FUNCTION, *words)["origin"])
    assert origins == ["MEASURED", "STORED", "MEASURED"]


def test_a_precompiled_header_of_cmakes(private_cli):
    def change(count):
        private_cli.write("config.h", f"#define N {count}\n")

    private_cli.write("a.c", WORK)
    change(1)
    configure(
        private_cli, "add_executable(a a.c)\ntarget_precompile_headers(a PRIVATE config.h)", "gcc"
    )
    assert_measured_anew(private_cli, change, "-p", "build")
    words = ["a.c", *FUNCTION, "-p", "build", "--out", "a.sweep", *QUICK]
    private_cli.output("sweep", *words)
    change(8)
    assert "has changed" in private_cli.refusal("sweep", *words)


@pytest.mark.parametrize("kind", ["cli", "private_cli"])
def test_a_header_by_its_absolute_path(request, kind):
    cli = request.getfixturevalue(kind)
    cli.write("a.c", f'#include "{cli.folder}/inc/outer.h"\n' + WORK)
    cli.write("inc/outer.h", '#include "inner.h"\n')
    assert_measured_anew(cli, lambda count: cli.write("inc/inner.h", f"#define N {count}\n"))


def make_library(cli, kind, count):
    cli.write("size.c", "int size(void) { return N; }")
    shell(cli, CLANG, "-fPIC", f"-DN={count}", "-c", "size.c")
    commands = {
        "static": ["ar", "rcsD", "libsize.a", "size.o"],
        "thin": ["ar", "rcsDT", "libsize.a", "size.o"],
        "shared": [CLANG, "-shared", "-o", "libsize.so", "size.o"],
        "indirect": [CLANG, "-shared", "-o", "libinner.so", "size.o"],
    }
    shell(cli, *commands[kind])
    if kind == "indirect":
        cli.write("outer.c", "int size(void); int outer(void) { return size(); }")
        shell(
            cli,
            CLANG,
            "-shared",
            "-fPIC",
            "-o",
            "libsize.so",
            "outer.c",
            "-L.",
            "-linner",
            f"-Wl,-rpath,{cli.folder}",
        )


@pytest.mark.parametrize("kind", ["static", "thin", "shared", "indirect"])
def test_a_library_by_its_name(private_cli, kind):
    called = "outer" if kind == "indirect" else "size"
    private_cli.write("a.c", f"#define N {called}()\nint outer(void);\n" + WORK)
    assert_measured_anew(
        private_cli, lambda count: make_library(private_cli, kind, count), "--", "-L.", "-lsize"
    )


def test_a_kernel_whose_library_is_unknown_or_has_changed_is_refused(private_cli, monkeypatch):
    """The first is how a store or a sweep of version 1 holds such a kernel."""
    monkeypatch.chdir(private_cli.folder)
    private_cli.write("a.c", "#define N size()\n" + WORK)
    make_library(private_cli, "static", 300)
    with simdgym.Client(store="store") as client:
        kernel = client.add_kernel(simdgym.Program("a.c", "work", ["-L.", "-lsize"])).id
        bundle = client.observe(
            gym_pb2.ObserveRequest(kernel={"kernel": kernel}, observe={"bundle": True})
        ).bundle
        bundle.ClearField("external_files")
        added = client._call(
            "AddKernel", gym_pb2.AddKernelRequest(bundle=bundle), gym_pb2.AddKernelResponse
        )
        make_library(private_cli, "static", 8)
        for each in (kernel, added.kernel.id):
            with pytest.raises(simdgym.UnusableKernelError, match=r"libsize\.a is not as it was"):
                step(client, start(client, each))


def test_a_withheld_header_is_an_error(cli, private_cli, server, monkeypatch):
    cli.write("src/a.c", OPTIONAL.replace("NAME", "config.h"))
    cli.write("inc/config.h", "#define N 60000\n")
    configure(cli, "add_executable(a src/a.c)\ntarget_include_directories(a PRIVATE inc)")
    words = ["src/a.c", *FUNCTION, "-p", "build"]
    assert iterations(private_cli, *words) == iterations(cli, *words, "--", "-Iinc") == [60000]
    done = cli.run("sweep", *words, "--out", "a.sweep", *QUICK)
    assert (done.returncode, b"did not send" in done.stderr) == (2, True)
    monkeypatch.chdir(cli.folder)
    with (
        simdgym.Client(server.address) as client,
        pytest.raises(simdgym.BadInputError, match="did not send"),
    ):
        client.add_kernel(simdgym.Program("src/a.c", "work", compile_commands="build"))


@pytest.mark.parametrize(("hidden", "named"), [(".env", "src/.env"), (".git/config", "src/.git")])
def test_a_hidden_file_goes_to_no_server_unless_it_is_named(cli, server, hidden, named):
    cli.write("src/a.c", OPTIONAL.replace("NAME", hidden))
    cli.write(f"src/{hidden}", "#define N 7\n")
    assert "is hidden" in cli.refusal("loops", "src/a.c", *FUNCTION)
    with (
        simdgym.Client(server.address) as client,
        pytest.raises(simdgym.BadInputError, match="is hidden"),
    ):
        client.add_kernel(simdgym.Program(cli.folder / "src/a.c", "work"))
    assert iterations(cli, "src/a.c", *FUNCTION, "--", f"-I{named}") == [7]
