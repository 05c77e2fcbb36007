"""No reward without a correct result.

The compiler is right, so wrong variants come from programs that lie to it: their `restrict`
pointers overlap in one element, which scalar code gets away with and vector code does not.
"""

import pytest

from support import applied, needs_clang_22

# Only the last iteration reads an element that the loop has stored.
LYING = """
#include <stdlib.h>
enum {{ N = 64 }};
{type} global[2 * N], copy[2 * N];

{type} work({type}* restrict out, const {type}* restrict in, const int* restrict at, int n) {{
  #pragma clang loop vectorize(disable) interleave(disable) unroll(disable)
  for (int i = 0; i < n; i++) out[i] = in[at[i]] + 1;
  {type} last = out[n - 1];
  {after}
  return {returned};
}}

int main(void) {{
  {type} stack[2 * N];
  {type}* data = {storage};
  int at[N];
  for (int i = 0; i < 2 * N; i++) data[i] = 1000 + i;
  for (int i = 0; i < N; i++) at[i] = N + i;
  at[N - 1] = {source};
  return (int)work(data, data, at, N);
}}
"""


def lying(cli, type_, storage, source="N - 2", after="", returned="0", *words):
    text = LYING.format(type=type_, storage=storage, source=source, after=after, returned=returned)
    return cli.step_source(text, 4, 1, "--function", "work", *words)


@pytest.mark.parametrize("type_", ["char", "int", "long", "float", "double"])
@pytest.mark.parametrize(
    ("storage", "place"),
    [
        ("global", "'global', at byte"),
        ("malloc(sizeof global)", "the heap"),
        ("malloc(1 << 24)", "the heap"),
        ("stack", "a caller's stack"),
    ],
)
def test_one_wrong_element_is_caught(cli, type_, storage, place):
    result = lying(cli, type_, storage)
    assert (result["outcome"], result["reward"], result["speedup"]) == ("WRONG_OUTPUT", -9, 0)
    assert place in result["detail"]


@pytest.mark.parametrize("type_", ["int", "float", "double"])
def test_a_wrong_return_value_is_caught(cli, type_):
    erase = "*(volatile __typeof__(last)*)&out[n - 1] = 0;"
    result = lying(cli, type_, "global", "N - 2", erase, "last")
    assert result["outcome"] == "WRONG_OUTPUT"
    assert "the return value" in result["detail"]


@pytest.mark.parametrize("type_", ["int", "float"])
def test_the_same_program_without_the_overlap_is_correct(cli, type_):
    result = lying(cli, type_, "global", "N")
    assert (result["outcome"], applied(result)) == ("OK", (4, 1))


@pytest.mark.parametrize("type_", ["int", "float", "double"])
def test_a_wrong_element_does_not_hide_beside_a_reordered_sum(cli, type_):
    add = "float sum = 0; for (int i = 0; i < n; i++) sum += 1.0f / (at[i] + 3); copy[0] = sum;"
    honest = lying(cli, type_, "global", "N", add)
    assert (honest["outcome"], honest["reorders_fp"]) == ("OK", True)
    assert lying(cli, type_, "global", "N - 2", add)["outcome"] == "WRONG_OUTPUT"


SUM = """
#include <math.h>
enum {{ N = {count} }};
{type} values[N], total;
void init(void) {{ for (int i = 0; i < N; i++) values[i] = {value}; }}
void loop(void) {{
  {type} sum = 0;
  for (int i = 0; i < N; i++) sum += values[i];
  total = sum;
}}
"""


@pytest.mark.parametrize("width", [2, 16])
@pytest.mark.parametrize(
    ("type_", "count", "value"),
    [
        ("float", 1000, "1.0f / (i + 1)"),
        ("float", 1_000_000, "0.1f"),
        ("float", 20_000_000, "1"),
        ("float", 100_000, "sin(i * 2 * M_PI / 1000)"),
        ("double", 100_000, "sin(i * 2 * M_PI / 1000)"),
        ("float", 4096, "(i % 2 ? -1e8f : 1e8f) + i % 64"),
    ],
)
def test_a_correctly_reordered_sum_is_accepted(cli, type_, count, value, width):
    result = cli.step_source(SUM.format(type=type_, count=count, value=value), width, 4)
    assert (result["outcome"], result["reorders_fp"]) == ("OK", True), result["detail"]


@pytest.mark.parametrize("members", ["float sum; int count;", "double sum; long count, pad[4];"])
def test_a_reordered_sum_in_a_returned_struct_is_accepted(cli, members):
    source = f"""
        struct Total {{ {members} }};
        float x[999];
        struct Total total(int n) {{
          struct Total t = {{0}};
          for (int i = 0; i < n; i++) t.sum += 1 / (3.0 + x[i]) > 0 ? x[i] : 0, t.count++;
          return t;
        }}
        int main(void) {{
          for (int i = 0; i < 999; i++) x[i] = 1.0f / (i + 1);
          return total(999).count;
        }}"""
    result = cli.step_source(source, 4, 2, "--function", "total")
    assert (result["outcome"], result["reorders_fp"]) == ("OK", True), result["detail"]


def test_infinities_and_nans_are_compared_as_values(cli):
    source = SUM.format(
        type="float", count=999, value="i == 5 ? INFINITY : i == 77 ? -INFINITY : i"
    )
    assert cli.step_source(source)["outcome"] == "OK"


@pytest.mark.parametrize(
    ("after", "outcome", "detail"),
    [
        ("if (last != 1128) *(volatile int*)8 = 1;", "CRASHED", "SIGSEGV"),
        ("if (last != 1128) abort();", "CRASHED", "SIGABRT"),
        ("while (*(volatile int*)&out[n - 1] != 1128) {}", "TIMED_OUT", "longer than"),
    ],
)
def test_a_variant_that_crashes_or_hangs_is_a_result(cli, after, outcome, detail):
    result = lying(cli, "int", "global", "N - 2", after)
    assert (result["outcome"], result["reward"]) == (outcome, -9)
    assert detail in result["detail"]
    assert cli.step("kernel.c", 1, 1, "--function", "work", "--fresh")["outcome"] == "OK"


@needs_clang_22
def test_errno_is_no_output(cli):
    source = """\
        #include <math.h>
        double x[512], y[512];
        void init(void) { for (int i = 0; i < 512; i++) x[i] = i % 3 - 1; }
        void loop(void) {
          for (int i = 0; i < 512; i++) y[i] = x[i] < 1e-9 ? -9 : 3 * log10(x[i]) + 1;
        }"""
    result = cli.step_source(source)
    assert (result["outcome"], result["loops"][0]["applied"]["width"]) == ("OK", 4)
