"""A user's project, through the compile_commands.json that CMake writes for GCC."""

import json
import subprocess

import pytest

FILES = {
    "CMakeLists.txt": """\
        cmake_minimum_required(VERSION 3.20)
        project(mixer C CXX)
        set(CMAKE_CXX_STANDARD 17)
        add_compile_options(-O2 -Wall -Werror -fno-semantic-interposition -fipa-pta -ftracer)
        add_library(core src/mixer.cc src/table.c src/hidden.c src/unused.c)
        target_include_directories(core PUBLIC "my include")
        target_compile_definitions(core PRIVATE [[NAME="a b"]] GAIN=3)
        set_source_files_properties(src/table.c PROPERTIES COMPILE_DEFINITIONS BASE=2)
        add_executable(play app/play.cc)
        target_link_libraries(play core)
        add_executable(other app/other.c)
        """,
    "my include/mixer.h": """\
        #include <vector>
        #include "detail/table.h"
        namespace audio {
        class Mixer {
         public:
          explicit Mixer(int size);
          void Amplify();
          std::vector<float> levels;
        };
        template <typename T> T Total(const std::vector<T>& values) {
          T total = 0;
          for (T value : values) total += value;
          return total;
        }
        }""",
    "my include/detail/table.h": 'extern "C" { extern int table[]; int made_by_macro(void); }',
    "src/mixer.cc": """\
        #include "mixer.h"
        static_assert(sizeof NAME == 4);
        audio::Mixer::Mixer(int size) : levels(size * made_by_macro(), table[0]) {}
        void audio::Mixer::Amplify() {
          for (float& level : levels) level = level * GAIN + 1;
        }""",
    "src/table.c": "int table[] = {BASE};",
    "src/hidden.c": "#define MAKE(a, b) int a##b(void) { return 1; }\nMAKE(made_by, _macro)",
    "src/unused.c": "void missing(void); void unused(void) { missing(); }",
    "app/play.cc": """\
        #include "mixer.h"
        #ifdef GAIN
        #error this source has the library's flags
        #endif
        int main() {
          audio::Mixer mixer(1000);
          mixer.Amplify();
          return audio::Total(mixer.levels) != 7000;
        }""",
    "app/other.c": "int main(void) { return 0; }",
}
AMPLIFY = ["--function", "audio::Mixer::Amplify", "-p", "build"]


@pytest.fixture
def project(private_cli):
    for name, content in FILES.items():
        private_cli.write(name, content)
    command = ["cmake", "-S.", "-Bbuild", "-GNinja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    # They spare CMake its trial builds.
    command += [f"-DCMAKE_{language}_COMPILER_FORCED=ON" for language in ("C", "CXX")]
    command += ["-DCMAKE_C_COMPILER=gcc", "-DCMAKE_CXX_COMPILER=g++"]
    subprocess.run(command, cwd=private_cli.folder, check=True, capture_output=True)
    return private_cli


def edit_commands(project, edit):
    path = project.folder / "build/compile_commands.json"
    path.write_bytes(edit(json.loads(path.read_text())))


def test_a_member_function_and_a_template(project):
    done = project.run("step", "src/mixer.cc", "--vf", 2, "--if", 1, "--json", *AMPLIFY)
    assert json.loads(done.stdout)["loops"][0]["applied"]["width"] == 2
    for note in (b"dropped -fipa-pta", b"dropped -ftracer", b"main is in", b"play.cc"):
        assert note in done.stderr
    total = project.step("app/play.cc", 8, 2, "--function", "Total", "-p", "build")
    assert (total["outcome"], total["reorders_fp"]) == ("OK", True)


def test_arguments_a_launcher_and_a_byte_order_mark(project, cli):
    def edit(commands):
        for command in commands:
            if command["file"].endswith("table.c"):
                del command["command"]
                command["file"] = "../src/table.c"
                command["arguments"] = ["ccache", "cc", "-DBASE=2", "-c", command["file"]]
        return json.dumps(commands, indent=1).replace("\n", "\r\n").encode("utf-8-sig")

    edit_commands(project, edit)
    assert cli.step("src/mixer.cc", 4, 2, *AMPLIFY, "--", "-I.")["outcome"] == "OK"


def test_the_commands_are_a_dataset(project):
    listing = project.json("kernels", "build/compile_commands.json", "--check")
    assert [kernel["source"]["function"] for kernel in listing["kernels"]] == [AMPLIFY[1]]


def test_one_of_several_programs_has_to_be_named(project):
    project.write("app/other.c", "int Amplify; int main(void) { return 0; }")
    assert "several programs" in project.refusal("loops", "src/mixer.cc", *AMPLIFY)
    assert project.json("loops", "src/mixer.cc", *AMPLIFY, "--", "app/play.cc")["loops"]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"[{", "is not JSON"), (b"{}", "holds no compile commands"), (b"[]", "has no command")],
)
def test_faulty_commands(cli, content, message):
    cli.write("build/compile_commands.json", content)
    assert message in cli.refusal("loops", cli.write("a.c", "int a;"), *AMPLIFY)


def test_a_source_that_the_project_lacks(project):
    assert "no compile command for" in project.refusal(
        "loops", project.write("a.c", "int a;"), *AMPLIFY
    )


def test_commands_as_a_makefile_has_them(cli):
    commands = {
        "kernel.c": "g++ -std=c++17 -fno-tree-vectorize @flags.rsp -c kernel.c",
        "main.c": "gcc -std=c11 -c main.c",
        "util.c": "gcc -c util.c",
    }
    entries = [{"directory": ".", "file": f, "command": c} for f, c in commands.items()]
    cli.write("compile_commands.json", json.dumps(entries))
    cli.write("flags.rsp", '"-DSTEP=(1 + 2)"')
    cli.write("kernel.c", 'extern "C" void f(int* x, int n) { while (n--) x[n] += STEP; }')
    cli.write("util.c", "int alarm(int n) { return n; }")
    cli.write(
        "main.c",
        "int alarm(int), x[999]; void f(int*, int); int main(void) { if (alarm(9)) f(x, 999); }",
    )
    result = cli.step("kernel.c", 0, 0, "--function", "f", "-p", ".")
    assert result["loops"][0]["applied"]["width"] > 1
