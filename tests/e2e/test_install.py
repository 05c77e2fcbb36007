"""Installed copies, used from elsewhere. The wheel with the server takes a whole build, so its
files are checked here through `cmake --install`, which follows the same rules."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
import simdgym

from support import FLOAT_SUM, ROOT


def run(*words, **options):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_installed_programs_take_a_step(tmp_path):
    run("cmake", "--install", ROOT / "build", "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved here")
    words = ["step", "builtin/dot", "--vf", 4, "--if", 2, "--store", tmp_path, "--json"]
    assert json.loads(run(prefix / "bin/simdgym", *words, cwd="/"))["origin"] == "MEASURED"


@pytest.fixture(scope="module")
def client_only(tmp_path_factory):
    """Runs code with the client-only wheel in place of the checkout, and no program on PATH."""
    folder = tmp_path_factory.mktemp("wheel")
    environment = {**os.environ, "SIMDGYM_CLIENT_ONLY": "1", "PATH": ""}
    build = (
        "import sys, scikit_build_core.build as b; b.build_wheel(sys.argv[1], {'build-dir': ''})"
    )
    run(sys.executable, "-c", build, folder, cwd=ROOT, env=environment)
    [wheel] = folder.glob("*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    (folder / "python").symlink_to(os.path.realpath(sys.executable))
    libraries = [path for path in sys.path if path.endswith("site-packages")]
    environment["PYTHONPATH"] = os.pathsep.join([str(folder / "site"), *libraries])
    prelude = f"import sys, simdgym; assert simdgym.__file__.startswith({str(folder)!r})\n"
    return lambda code: run(folder / "python", "-S", "-c", prelude + code, cwd="/", env=environment)


def test_the_client_alone_replays_and_calls_a_server(client_only, server):
    code = f"""for env in simdgym.ReplayEnv(), simdgym.VectorizeEnv(server={server.address!r}):
        env.reset(options={{"kernel": "builtin/dot"}})
        print(env.step(12)[4]["applied_width"], "torch" in sys.modules)"""
    assert client_only(code) == "4 False\n" * 2


def test_the_shipped_agent_suggests_without_the_extras(client_only, server, tmp_path):
    (tmp_path / "a.c").write_text(FLOAT_SUM)
    path = os.pathsep.join([str(ROOT / "build/bin"), os.environ["PATH"]])
    code = f"""sys.modules.update(dict.fromkeys(["pandas", "scipy", "sklearn", "torch", "tqdm"]))
import os; os.environ["PATH"] = {path!r}  # The gate for patches needs the command and a compiler.
from simdgym.cli import main
sys.argv[1:] = ["suggest", {str(tmp_path / "a.c")!r}, "--fp=pragma", "--server", {server.address!r}]
sys.exit(main())"""
    assert "+  #pragma clang loop" in client_only(code)


def test_the_client_alone_scores_an_agent_as_the_command_does(client_only, cli, command):
    code = """sys.modules.update(dict.fromkeys(["pandas", "scipy", "sklearn", "torch", "tqdm"]))
from simdgym.cli import main
sys.argv[1:] = ["score", "--split", "test"]
sys.exit(main())"""
    command("predict", "--out", "mine.csv")
    scored = cli.json("eval", simdgym.BUILTIN_SWEEP, "--split", "test", "--actions", "mine.csv")
    speedup = json.loads(client_only(code))["speedup"]
    assert speedup == pytest.approx(scored["policies"][-1]["speedup"])


def test_the_client_alone_says_that_it_has_no_server(client_only):
    code = "try: simdgym.VectorizeEnv().reset()\nexcept simdgym.ServerError as error: print(error)"
    assert "pass the address of a running server" in client_only(code)


def test_the_image_gets_every_folder_that_the_build_reads():
    folders = {path.parent.name for path in ROOT.glob("*/CMakeLists.txt")} - {"tests"}
    assert len(folders) > 15
    assert {f"!{name}" for name in folders} <= {*(ROOT / ".dockerignore").read_text().split()}


def test_the_python_stubs_are_those_of_the_protos(tmp_path):
    run(ROOT / "scripts/generate-stubs", tmp_path)
    kept = ROOT / "python_bindings/simdgym/v1"
    fresh = {path.name: path.read_text() for path in (tmp_path / "simdgym/v1").iterdir()}
    assert {path.name: path.read_text() for path in kept.glob("*_pb2*")} == fresh
