"""A nest as the kernel, by `--line` or `#pragma scop`, and programs that read standard input."""

import pytest
import simdgym
from project_support import iterations
from simdgym.v1 import gym_pb2

from support import applied

AMONG_IO = """\
#include <stdio.h>
float a[4096], b[4096];
void show(void) {
  printf("start\\n");
#pragma scop
  for (int i = 0; i < 4096; i++) a[i] = b[i] + 1;
#pragma endscop
  fflush(stdout);
}
int main(void) { show(); }
"""
IN_MAIN = """\
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char** argv) {
  int n = 39 + argc, i, j;
  float *m = malloc(n * n * sizeof *m), totals[n], last = 0, scratch;
  for (i = 0; i < n * n; i++) m[i] = 1.0f / (i + 1);
  puts("summing");
  for (j = 0; j < n; j++) {
    totals[j] = 0;
    for (i = 0; i < n; i++) {
      scratch = m[i * n + j] * 2;
      totals[j] += scratch;
    }
  }
  for (i = 0; i < n; i++) last += totals[i];
  printf("%a %d %d\\n", last, i, j);
}
"""
JUMPS = """\
#include <stdio.h>
int a[999];
int find(int key) {
  int at = -1;
  puts("finding");
  for (int i = 0; i < 999; i++) {
    if (a[i] < 0) return -2;
    if (a[i] == key) { at = i; goto found; }
  }
  at = 1000;
found:
  return at;
}
float x[1000];
void use(int n) { puts(""); for (int i = 0; i < n; i++) x[i] += 1; }
int main(void) { a[700] = 5; use(find(5)); a[3] = -1; use(800 + find(5)); }
"""
THROWS = """\
#include <cstdio>
#include <stdexcept>
#include <vector>
template <typename T> struct Sum {
  T total = 0;
  Sum(const std::vector<T>& v, size_t n) {
    std::vector<T> held(v);
    for (size_t i = 0; i < n; i++) total += held.at(i);
  }
};
int main() {
  size_t n = 100;
  try { Sum<int>(std::vector<int>(10), 11); } catch (const std::out_of_range&) { n = 300; }
  std::printf("%d %f", Sum<int>(std::vector<int>(n), n).total, Sum<float>({1}, 1).total);
}
"""
READER = """\
#include <unistd.h>
short in[1000];
int out[1000];
void triple(int n) { for (int i = 0; i < n; i++) out[i] = in[i] * 3; }
int main(void) { for (long n; (n = read(0, in, 2000)) > 0;) triple(n / 2); }
"""


def schedule(cli, name, line, text):
    return cli.json("step", name, "--line", line, "--schedule", text, "--budget-ms", 5)


@pytest.mark.parametrize("words", [["--function", "show"], ["--line", 6], []], ids=str)
def test_a_nest_among_io_is_a_kernel(cli, words):
    result = cli.step(cli.write("t.c", AMONG_IO), 4, 2, *words)
    assert (result["outcome"], applied(result), len(result["loops"])) == ("OK", (4, 2), 1)


def test_a_marked_function_that_only_computes_stays_whole(cli):
    source = AMONG_IO.replace('printf("start\\n");', "for (int i = 0; i < 99; i++) b[i] = i;")
    source = source.replace("fflush(stdout);", "")
    assert iterations(cli, cli.write("t.c", source), "--function", "show") == [99, 4096]


def test_a_nest_of_main_takes_hints_and_schedules(cli):
    name = cli.write("m.c", IN_MAIN)
    assert iterations(cli, name, "--line", 8) == [1600]
    assert [nest["line"] for nest in cli.json("nests", name, "--line", 8)["nests"]] == [8]
    for text in ("jam(j, 4)", "interchange(j, i)"):
        result = schedule(cli, name, 8, text)
        assert (result["outcome"], result["origin"]) == ("OK", "MEASURED"), result
    # This goes through the text again, in which the pragma moves the nest.
    result = cli.step(name, 4, 2, "--line", 6, "--unroll", 2)
    assert (result["outcome"], applied(result)) == ("OK", (4, 2))


@pytest.mark.parametrize(("printed", "outcome"), [("last", "WRONG_OUTPUT"), ("0.0", "OK")])
def test_a_variable_is_output_only_if_it_is_read_later(cli, printed, outcome):
    # The hint's promise is false, so the wide loop sums other values.
    source = f"""\
        #include <stdio.h>
        #include <string.h>
        int main(int argc, char** argv) {{
          int last = 0, a[1001];
          memset(a, 0, sizeof a);
          #pragma clang loop vectorize(assume_safety) vectorize_width(1) interleave_count(1)
          for (int i = 0; i < 1000; i++) {{ last += a[i]; a[i + argc] = 1; }}
          printf("%f", (double){printed});
        }}
    """
    assert cli.step(cli.write("m.c", source), 8, 1, "--line", 7)["outcome"] == outcome


def test_jumps_out_of_a_nest_lead_where_they_did(cli):
    name = cli.write("j.c", JUMPS)
    assert cli.step(name, 4, 2, "--line", 6)["outcome"] == "OK"
    assert iterations(cli, name, "--line", 6, "--call", 1) == [701]
    assert iterations(cli, name, "--line", 6, "--call", 2) == [4]
    # This nest's second run rests on both ways out of the other.
    assert iterations(cli, name, "--line", 15, "--call", 2) == [798]


@pytest.mark.parametrize("loop", ["for (; i < 999; i++)", "for (;; i++)"])
def test_the_code_to_which_a_nest_jumps_is_no_part_of_it(cli, loop):
    source = f"""\
        #include <stdio.h>
        int a[999], i;
        int main(void) {{
          a[500] = 7;
          {loop} if (a[i] == 7) goto found;
          return 1;
        found:
          puts("found");
          for (int k = 0; k < 999; k++) a[k]++;
        }}
    """
    result = cli.step(cli.write("f.c", source), 4, 1, "--line", 5)
    assert (result["outcome"], len(result["loops"])) == ("OK", 1)


def test_an_array_that_a_marked_nest_declares_outlasts_it(cli):
    source = AMONG_IO.replace('printf("start\\n");', 'float* kept; puts("");')
    source = source.replace("scop\n  for", "scop\n  float a[4096]; kept = a; for")
    source = source.replace("fflush(stdout);", 'printf("%f", kept[7]);')
    assert cli.step(cli.write("t.c", source), 4, 2, "--function", "show")["outcome"] == "OK"


def test_a_nest_may_throw_and_lie_in_a_templates_constructor(cli):
    name = cli.write("t.cc", THROWS)
    assert "lies in several functions" in cli.refusal("loops", name, "--line", 8)
    words = ["--line", 8, "--function", "_ZN3SumIiEC2ERKSt6vectorIiSaIiEEm", "--call", 2]
    assert iterations(cli, name, *words) == [300]
    assert cli.step(name, 4, 2, *words)["outcome"] == "OK"


def test_a_nests_exception_reaches_the_handler_of_its_own_function(cli):
    source = """\
        #include <stdio.h>
        #include <stdexcept>
        #include <vector>
        struct Count { int& n; ~Count() { n += 100; } };
        int main() {
          int n = 11, total = 0;
          std::vector<int> v(10);
          for (int round = 0; round < 2; round++) try {
            Count count{n};
            v.resize(round * 500 + 10);
            for (int i = 0; i < n; i++) total += v.at(i);
          } catch (const std::bad_alloc&) { n += 1; }
          catch (const std::out_of_range&) { n += 20; puts(""); }
          return total;
        }
    """
    assert iterations(cli, cli.write("t.cc", source), "--line", 11, "--call", 2) == [131]
    first = ["--line", 11, "--call", 1, "--vf", 1, "--if", 1]
    assert "it throws an exception" in cli.refusal("step", "t.cc", *first)


def test_a_coroutines_nest_is_refused(cli):
    source = """\
        #include <coroutine>
        struct Task { struct promise_type {
          Task get_return_object() { return {}; }
          std::suspend_never initial_suspend() { return {}; }
          std::suspend_never final_suspend() noexcept { return {}; }
          void return_void() {}
          void unhandled_exception() {}
        }; };
        Task f() { for (int i = 0; i < 9; i++) co_await std::suspend_never(); }
        int main() { f(); }
    """
    words = [cli.write("c.cc", source), "--line", 9, "--", "-std=c++20"]
    assert "is a coroutine" in cli.refusal("loops", *words)


def test_a_nest_keeps_what_its_function_knows(cli, client):
    source = """\
        #include <stdio.h>
        void shift(float* restrict a, const float* restrict b, int n) {
          int gap = 4 * 160;
          puts("");
          for (int i = 0; i < gap; i++) a[i] += b[i + n];
        }
        float x[999], y[999];
        int main(int argc, char** argv) { shift(x, y, argc); }
    """
    name = cli.write("r.c", source)
    assert cli.json("loops", name, "--line", 5)["loops"][0]["trip_count"] == 640
    kernel = client.add_kernel(simdgym.Program(cli.folder / name, line=5))
    request = gym_pb2.ObserveRequest(kernel={"kernel": kernel.id}, observe={"ir": True})
    assert client.observe(request).ir.split(".nest(")[1].split("\n")[0].count("noalias") == 2


def test_a_nest_in_a_header_is_named_with_its_file(cli):
    cli.write("v.h", "static void up(int* p, int n) {\n  for (int i = 0; i < n; i++) p[i]++;\n}\n")
    name = cli.write("m.c", '#include "v.h"\nint a[500];\nint main(void) { up(a, 500); }')
    assert iterations(cli, name, "--line", "v.h:2") == [500]
    assert "does not include" in cli.refusal("loops", name, "--line", "w.h:2")
    assert "--line HEADER:N" in cli.refusal("loops", "v.h", "--line", 2)


def test_a_nest_that_the_program_does_not_reach_gets_a_made_up_input(cli):
    source = AMONG_IO.replace("{ show(); }", "{ for (volatile int i = 0; !i;); show(); }")
    done = cli.run("loops", cli.write("t.c", source), "--line", 6)
    assert b"So its input is made up" in done.stderr
    assert b"4096" in done.stdout


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        (AMONG_IO, 4, "no loop starts on line 4 of a.c"),
        (AMONG_IO, 0, "give a line's number"),
        (
            AMONG_IO.replace("a[i] = b[i] + 1", 'puts("")'),
            6,
            "line 6 cannot be replayed: it does I/O",
        ),
        (
            "int a[9];\nint main(int n, char** v) { int i = 0; if (n) goto in;\n"
            "for (; i < 9; i++) { in: a[i]++; } }",
            3,
            "a jump leads into it",
        ),
    ],
    ids=["no loop", "line 0", "io", "jump"],
)
def test_a_line_that_gives_no_kernel_says_why(cli, source, line, message):
    name = cli.write("a.c", source)
    assert message in cli.refusal("step", name, "--line", line, "--vf", 4, "--if", 2)


def test_a_program_reads_its_standard_input(cli, client):
    name, data = cli.write("p.c", READER), cli.write("my data", bytes(600))
    assert iterations(cli, name, "--function", "triple", "--stdin", data) == [300]
    assert "never calls" in cli.refuse_source(READER, "--function", "triple")
    cli.write("simdgym.toml", '[[kernel]]\nsources = ["p.c"]\nline = 4\nstdin = "my data"')
    assert iterations(cli, ".") == [300]
    program = simdgym.Program(cli.folder / name, line=4, stdin=cli.folder / data)
    first = client.add_kernel(program)
    cli.write("my data", bytes(800))
    assert (first.name, client.add_kernel(program).id != first.id) == ("p:4", True)
