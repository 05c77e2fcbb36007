"""The C++ client, as another project uses it."""

import subprocess

import pytest

from support import ROOT, SIMDGYM

BUILD = SIMDGYM.parents[1]


def cmake(*words):
    done = subprocess.run(["cmake", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(not (BUILD / "simdgymConfigVersion.cmake").exists(), reason="a sanitized build")
def test_a_program_builds_against_the_installed_package(tmp_path, server):
    cmake("--install", BUILD, "--component", "client", "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved here")
    cmake(
        "-S", ROOT / "examples/client", "-B", tmp_path, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    commands = cmake("--build", tmp_path, "--verbose")
    assert (f"{BUILD}/" in commands, "libLLVM" in commands) == (False, False)
    assert subprocess.check_output([tmp_path / "evaluate", server.address]).startswith(b"width 8: ")


def test_the_client_configures_without_llvm(tmp_path):
    flags = ["-DSIMDGYM_CLIENT_ONLY=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_LLVM=ON"]
    cmake("-S", ROOT, "-B", tmp_path, "-GNinja", *flags)
    commands = subprocess.check_output(["ninja", "-C", tmp_path, "-t", "commands"], text=True)
    assert ("-o bin/simdgym " in commands, "libLLVM" in commands) == (True, False)
