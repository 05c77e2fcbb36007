"""Programs as people write and save them."""

import shutil
import subprocess

import pytest
import simdgym

from support import CODELET, applied, start, step

SCALE = """
#include <stdio.h>
#include <stdlib.h>
#include "scale.h"
static void scale(int n, REAL x[n]) {
  for (int i = 0; i < n; i++) x[i] *= FACTOR;
}
int main(int argc, char** argv) {
  REAL* x = make(SIZE);
  puts("input and output outside the function are fine");
  scale(argc > 1 ? atoi(argv[1]) : 0, x);
  scale(SIZE, x);
  return 0;
}
"""
BUILD = ["--", "-I", "lib", "lib/make.c", "-DSIZE=4000", "-lm"]


@pytest.fixture
def project(cli):
    cli.write("src/scale.c", SCALE)
    cli.write("src/scale.h", "#include <make.h>\n#define FACTOR 3\n")
    cli.write("lib/make.h", "typedef float REAL;\nREAL* make(int n);\n")
    cli.write(
        "lib/make.c",
        '#include <stdlib.h>\n#include "make.h"\nREAL* make(int n) { return calloc(n, 4); }',
    )
    return cli


def kernel_id(cli, path, *words):
    return cli.json("kernels", path, *words)["kernels"][0]["id"]


def test_a_static_function_with_headers_and_other_sources(project):
    result = project.step("src/scale.c", 4, 2, "--function", "scale", "--call", 2, *BUILD)
    assert (result["outcome"], applied(result)) == ("OK", (4, 2))
    assert result["loops"][0]["line"] == 6


def test_a_kernel_is_its_content_wherever_it_lies(project, tmp_path_factory):
    words = ["--function", "scale", *BUILD]
    original = kernel_id(project, "src/scale.c", *words)
    project.folder = shutil.copytree(project.folder, tmp_path_factory.mktemp("moved") / "a b")
    assert kernel_id(project, project.folder / "src/scale.c", *words) == original
    assert kernel_id(project, "src/scale.c", *words, "-Wall", "-g", "-O2") == original
    assert kernel_id(project, "src/scale.c", "--arg", "7", *words) != original
    project.write("src/scale.h", "#include <make.h>\n#define FACTOR 4\n")
    assert kernel_id(project, "src/scale.c", *words) != original


def test_arguments_and_the_chosen_call_reach_the_program(cli):
    source = """
        #include <stdlib.h>
        int a[999];
        void f(int n) { if (n != 42) abort(); for (int i = 0; i < 999; i++) a[i] += n; }
        void g(int n) { if (n >= 0 && n != 3) abort(); for (int i = 0; i < 999; i++) a[i]++; }
        int main(int argc, char** argv) { g(-1); g(argc); f(atoi(argv[2])); g(0); }
    """
    words = ["--arg", "two words", "--arg", "42", "--function"]
    assert cli.step_source(source, 4, 2, *words, "f")["outcome"] == "OK"
    assert cli.step_source(source, 4, 2, *words, "g", "--call", 2)["outcome"] == "OK"
    assert "SIGABRT" in cli.refuse_source(source, *words, "g", "--call", 3)


def test_each_process_starts_in_a_folder_of_its_own(cli):
    once = 'void init(void) { if (!fopen("made", "wx")) __builtin_trap();'
    source = "#include <stdio.h>\n" + CODELET.replace("void init(void) {", once)
    assert cli.step_source(source, 2, 1, "--confirm", 2)["outcome"] == "OK"


def test_flags_that_do_not_apply_are_dropped_with_a_note(project):
    done = project.run("loops", "src/scale.c", "--function", "scale", *BUILD, "-O1", "-fgcc-only")
    assert done.returncode == 0
    assert b"dropped -O1" in done.stderr
    assert b"dropped -fgcc-only" in done.stderr


def test_an_object_file_is_linked(project):
    subprocess.run(["clang-22", "-c", "lib/make.c"], cwd=project.folder, check=True)
    words = ["--function", "scale", "--", "-Ilib", "make.o", "-DSIZE=99"]
    assert project.step("src/scale.c", 4, 2, *words)["outcome"] == "OK"


def test_only_a_private_server_gets_files_outside_the_named_folders(cli, private_cli, client):
    cli.write("secret/size.h", "#define N 1000\n")
    path = cli.write("src/kernel.c", '#include "../secret/size.h"\n' + CODELET)
    message = cli.refusal("loops", path)
    assert "did not send" in message
    with pytest.raises(simdgym.BadInputError, match="did not send"):
        client.add_kernel(simdgym.Program(cli.folder / path))
    assert cli.step(path, 4, 2, "--", "-Isecret")["outcome"] == "OK"
    assert private_cli.step(path)["outcome"] == "OK"


CXX = """
#include <numeric>
#include <vector>
namespace geometry {
template <typename T>
struct Path {
  std::vector<T> steps;
  T Length() const {
    T length = 0;
    for (const T& step : steps) length += step * step;
    return length;
  }
};
std::vector<int> Doubled(const std::vector<int>& values) {
  std::vector<int> result(values.size());
  auto twice = [&] { for (std::size_t i = 0; i < values.size(); ++i) result[i] = 2 * values[i]; };
  twice();
  return result;
}
}
void Shift(int* x, int n) { for (int i = 0; i < n; ++i) x[i] += 1; }
void Shift(float* x, int n) { for (int i = 0; i < n; ++i) x[i] += 1; }
int main() {
  std::vector<int> values(3000);
  std::iota(values.begin(), values.end(), 0);
  Shift(values.data(), 3000);
  geometry::Path<float> path{{values.begin(), values.end()}};
  return static_cast<int>(path.Length()) + geometry::Doubled(values)[0];
}
"""


@pytest.mark.parametrize("function", ["Length", "geometry::Doubled", "_Z5ShiftPii"])
def test_cxx_members_templates_lambdas_and_allocation(cli, function):
    result = cli.step(cli.write("kernel.cc", CXX), 4, 2, "--function", function)
    assert (result["outcome"], len(result["loops"]), applied(result)) == ("OK", 1, (4, 2))


def test_overloads_are_listed(cli):
    message = cli.refusal("loops", cli.write("kernel.cc", CXX), "--function", "Shift")
    assert "_Z5ShiftPii" in message
    assert "_Z5ShiftPfi" in message


@pytest.mark.parametrize("name", ["kernel.c", "kernel.cpp"])
@pytest.mark.parametrize("linkage", ["", "static "])
def test_a_codelets_init_runs_first(cli, name, linkage):
    source = f"""
        static int a[999];
        static int* volatile p;
        {linkage}void init(void) {{ p = (int*)__builtin_calloc(sizeof a, 1); }}
        {linkage}void loop(void) {{ for (int i = 0; i < 999; i++) p[i] += a[i]++; }}
    """
    assert cli.step(cli.write(name, source))["outcome"] == "OK"


def test_a_kernel_may_call_libraries_other_sources_and_function_pointers(cli):
    cli.write("other.c", "int calls; float weight(int i) { calls++; return i; }")
    source = """
        #include <math.h>
        float weight(int), x[999], y[999];
        static float half(float v) { return v / 2; }
        float (*volatile chosen)(float);
        void loop(void) {
          chosen = half;
          float w = chosen(weight(3)) + expf(x[0]);
          for (int i = 0; i < 999; i++) y[i] = x[i] + w;
        }
    """
    assert cli.step_source(source, 2, 2, "--", "other.c")["outcome"] == "OK"


CLEAN = "/* caf\xe9 */\n" + CODELET


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("crlf.c", CLEAN.replace("\n", "\r\n").encode()),
        ("bom.c", CLEAN.encode("utf-8-sig")),
        ("latin1.c", CLEAN.encode("latin-1")),
        ("no_newline.c", CLEAN.rstrip().encode()),
        ("my kernels/caf\xe9 $(x) 'one'.c", CLEAN.encode()),
        ("-dash.c", CLEAN.encode()),
    ],
)
def test_a_file_works_however_it_was_saved(cli, client, name, content):
    path = cli.folder / cli.write(name, content)
    result = cli.step(path)
    assert (result["outcome"], applied(result), result["loops"][0]["line"]) == ("OK", (4, 2), 5)
    episode = start(client, client.add_kernel(simdgym.Program(path)).id)
    source = step(client, episode, observe={"source": True}).observation.source
    newline = b"\r\n" if b"\r" in content else b"\n"
    pragma = b"#pragma clang loop vectorize_width(4) interleave_count(2)" + newline + b"  "
    assert pragma in source
    assert source.replace(pragma, b"") == content
