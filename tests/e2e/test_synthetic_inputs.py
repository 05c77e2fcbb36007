"""Functions that nothing calls. The sanitizers are the judge, apart from simdgym's own checks."""

import random
import re
import subprocess

import pytest
import simdgym
from simdgym.v1 import gym_pb2

from support import Result, start, step


def lore(declarations, body):
    externs = "".join(f"extern {d};\n" for d in declarations.split("; "))
    return f"{externs}void loop()\n{{\n#pragma scop\n{body}\n#pragma endscop\n}}\n"


CODELETS = {
    "pointers": lore("int i, n; float *restrict x, *restrict y", "for (i=0;i<n;i++) x[i] += y[i];"),
    "small array": lore("int i, n; short a[70]", "for (i = 0; i <= n; i++) a[i + 1] = a[i] / 2;"),
    "inner dimension": lore(
        "int i, j, n, m; double a[500][9]",
        "for (i = 0; i < n; i++) for (j = 1; j < m; j++) a[i][j] += a[i][j - 1];",
    ),
    "index array": lore(
        "int i; int at[900]; float x[40], y[900]", "for (i = 0; i < 900; i++) y[i] = x[at[i]];"
    ),
    "sparse rows": lore(
        "int i, k, n; int *row, *column; double *v, *x, *y",
        "for (i=0; i<n; i++) for (k=row[i]; k<row[i+1]; k++) y[i] += v[k] * x[column[k]];",
    ),
    "members and rows": "struct m { char* name; int rows, columns; float** cells; };\n"
    + lore(
        "struct m* p; int i, j",
        "for (i=0; i<p->rows; i++) for (j=0; j<p->columns; j++) p->cells[i][j] *= 2;",
    ),
    "arrays in structs": "struct s { int count; float f[5]; short* to; };\n"
    + lore(
        "struct s all[99]; int i, j",
        "for (i=0; i<99; i++) for (j=0; j<5; j++) all[i].to[j] = all[i].f[j] * all[i].count;",
    ),
    "backwards": lore("int n; char *to, *from", "while (n-- > 0) *to-- = *from-- + 1;"),
    "growing floats": lore(
        "float a[9000], b[9000]", "for (int i = 1; i < 9000; i++) a[i] = 9 * a[i-1] * b[i] + 1;"
    ),
    "divisor and shift": lore(
        "int i, n, d, s; int a[300]", "for (i = 0; i < n; i++) a[i] = (a[i] << s) / (d - 3);"
    ),
    "overflow": lore("int i, p; int a[99]", "for (i = 0; i < 99; i++) a[i] = p *= a[i];"),
    "guarded": lore(
        "int i, n, mode; int a[300]", "if (mode == 17) for (i = 0; i < n; i++) a[i] += i;"
    ),
    "list": "struct node { struct node* next; int value; };\n"
    + lore("struct node *p, *head", "for (p = head; p; p = p->next) p->value++;"),
    "pointer range": lore("int *p, *end", "for (; p < end; p++) *p += 2;"),
    "unsized array": lore("int i, n; long a[]", "for (i = 0; i < n; i++) a[i] += i;"),
    "names of the C library": lore(
        "int index, log; double exp[200], y1", "for (index=0; index<log; index++) exp[index] += y1;"
    ),
    "old C": lore("int i; float a[99]", "for (i = 0; i < 99; i++) a[i] = cos(a[i]); return 0;"),
    "constant bound": lore("int i; int a[5]", "for (i = 0; i < 5; i++) a[i] = 0;"),
}


def add(client, cli, source, name="kernel.c", function="", **more):
    return client.add_kernel(
        simdgym.Program(cli.folder / cli.write(name, source), function, **more)
    )


def run_under_sanitizers(client, kernel, folder):
    request = gym_pb2.ObserveRequest(kernel={"kernel": kernel.id}, observe={"bundle": True})
    bundle = client.observe(request).bundle
    folder.mkdir()
    for file in bundle.files:
        (folder / file.path).write_bytes(file.content)
    flags = ["-w", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    command = ["clang-22", *flags, *bundle.compile_flags, *bundle.sources, "-lm", "-fuse-ld=lld"]
    subprocess.run(command, cwd=folder, check=True)
    subprocess.run([folder / "a.out"], check=True, env={"ASAN_OPTIONS": "detect_leaks=0"})


def assert_steps(client, kernel):
    assert (kernel.synthetic_inputs, kernel.reason) == (True, "")
    assert step(client, start(client, kernel.id, mode="KERNEL")).result.outcome == Result.OK


@pytest.mark.parametrize("name", CODELETS)
def test_a_codelet_without_data_runs_clean(client, cli, name):
    kernel = add(client, cli, CODELETS[name])
    assert_steps(client, kernel)
    if name != "names of the C library":  # The sanitizers' library defines them too.
        run_under_sanitizers(client, kernel, cli.folder / "bundle")


@pytest.mark.parametrize("seed", range(8))
def test_random_nests_stay_in_range(client, cli, seed):
    rng = random.Random(seed)
    rows, columns = rng.randrange(20, 90), rng.randrange(30, 300)
    i, j = (f"{rng.choice([1, 2])} * {name} + {rng.randrange(-2, 3)}" for name in "ij")
    source = lore(
        f"int i, j, n, m, first, shift; {rng.choice(['int', 'float'])} a[{rows}][{columns}], *p",
        f"for (i = first; i < n; i++) for (j = first; j <= m; j++) a[{i}][{j}] += p[j - shift];",
    )
    kernel = add(client, cli, source, seed=seed)
    assert kernel.synthetic_inputs, kernel.reason
    run_under_sanitizers(client, kernel, cli.folder / "bundle")


def test_a_bound_is_as_large_as_its_array_allows(cli):
    note = cli.run("loops", cli.write("kernel.c", CODELETS["small array"])).stderr.decode()
    size = int(re.search(r"\bn = (\d+)", note)[1])
    assert 63 <= size <= 68
    assert f"run, {size + 1} times in all" in note


def test_the_seed_decides_the_input(client, cli):
    ids = [add(client, cli, CODELETS["pointers"], seed=seed).id for seed in (1, 1, 2)]
    assert ids[0] == ids[1] != ids[2]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (lore("int i; int a[9]", "for (i = 0; i < 99; i++) a[i]++;"), "indexes 'a' out of range"),
        (lore("int i, n; int a[9]", "for (i = 0; i < n; i++) a[i]++;"), "run only 9 times"),
        (lore("int i, n; int* a", "for (i = 0; i < n; i++) a[i] += 0;"), "changes nothing"),
        (lore("int i; void f(int)", "for (i = 0; i < 99; i++) f(i);"), "calls 'f'"),
        (lore("int i; float a[99]", "for (i = 0; i < 99; i++) a[i] /= 0;"), "infinite"),
        (lore("int i, n; int a[9]", "for (i = n; i < n; i++) a[0]++;"), "never run"),
        (lore("long i, a[99]; char* p", "for (i = 0; i < 99; i++) a[i] = (long)p;"), "as a number"),
    ],
    ids=lambda value: "" if "{" in value else value,
)
def test_a_codelet_with_no_sound_input_says_why_and_has_a_graph(cli, source, reason):
    message = cli.refuse_source(source)
    assert "no input could be made up" in message
    assert reason in message
    assert cli.json("graph", "kernel.c")["nodes"]


@pytest.mark.parametrize(
    "definition",
    [
        "static float f(const float* x, int n) { float s = 0; while (n--) s += x[n]; return s; }",
        "void f(char c, unsigned short n, _Bool b, double d, int* x) {"
        "  for (int i = 0; b && i < n; i++) x[i] += c * d; }",
        "struct v { float x, y; }; struct big { long n, a, b; float* to; };"
        "struct big f(struct v v, struct big b) {"
        "  for (int i = 0; i < b.n; i++) b.to[i] += v.x * v.y; return b; }",
        "float gain[256]; static const int order[4] = {3, 1, 0, 2}; void rest_of_library(void);"
        "void other(void) { rest_of_library(); } static int pick(int i) { return order[i % 4]; }"
        "void f(int n) { int copy[4][256];"
        "  for (int i = 0; i < n; i++) gain[i] += copy[pick(i)][i] = i; }",
    ],
    ids=["static", "scalars", "structs", "globals"],
)
def test_a_function_in_a_file_with_no_main(client, cli, definition):
    assert_steps(client, add(client, cli, definition, function="f"))


def test_a_member_function_on_vectors(client, cli):
    source = """\
        #include <vector>
        struct Mixer {
          std::vector<float> levels;
          void Add(const std::vector<float>& more) {
            int i = 0;
            for (float& level : levels) level += more.at(i++);
          }
        };"""
    assert_steps(client, add(client, cli, source, "kernel.cc", "Mixer::Add"))


def test_a_new_buffer_is_output(client, cli):
    source = """\
        #include <vector>
        std::vector<float> Twice(const std::vector<float>& in) {
          std::vector<float> out(in.size());
          for (unsigned i = 0; i < in.size(); i++) out[i] = 2 * in[i];
          return out;
        }"""
    assert_steps(client, add(client, cli, source, "kernel.cc", "Twice"))


def test_a_variable_that_a_constructor_sets_is_not_taken_for_zero(client, cli):
    source = """\
        int Step() { return 9; }
        static const int hop = Step();
        void f(int* y, const int* x, int n) { for (int i = 0; i < n; i++) y[i] = x[i + hop]; }"""
    assert "'hop', which is set up before main" in add(client, cli, source, "k.cc", "f").reason


def test_a_main_can_be_passed_over(cli):
    source = "void f(int* x, int n) { while (n--) x[n]++; } int main(void) { return 0; }"
    assert "never calls 'f'" in cli.refuse_source(source)
    assert cli.step_source(source, 4, 2, "--synthetic")["outcome"] == "OK"
