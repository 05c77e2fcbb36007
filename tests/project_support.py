"""Small projects, built as their authors would build them."""

import json
import subprocess

from support import CLANG


def configure(cli, lines, compiler=CLANG, flags="", generator="Ninja"):
    """`lines` follow the project's declaration in its CMakeLists.txt."""
    cli.write("CMakeLists.txt", f"cmake_minimum_required(VERSION 3.20)\nproject(p C)\n{lines}\n")
    command = ["cmake", "-S.", "-Bbuild", f"-G{generator}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    command += [f"-DCMAKE_C_COMPILER={compiler}", f"-DCMAKE_C_FLAGS={flags}"]
    # The last spares CMake its trial builds.
    command += ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_COMPILER_FORCED=ON"]
    shell(cli, *command)


def write_commands(cli, *commands):
    """Each is a command line whose last word is its source."""
    entries = [
        {"directory": str(cli.folder), "file": command.split()[-1], "command": command}
        for command in commands
    ]
    cli.write("compile_commands.json", json.dumps(entries))


def shell(cli, *words):
    done = subprocess.run(words, cwd=cli.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def built_output(cli, program):
    shell(cli, "cmake", "--build", "build")
    return shell(cli, f"build/{program}")


def iterations(cli, *words):
    """Of each loop, on the captured call."""
    return [int(loop["iterations"]) for loop in cli.json("loops", *words)["loops"]]
