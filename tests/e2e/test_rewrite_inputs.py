"""The checker on data as programs keep it: right rewrites pass, and wrong ones do not."""

from typing import NamedTuple

import pytest
from rewrite_support import Rewriter

from support import Result


class Case(NamedTuple):
    #: Holds FUNCTION in the place of the definition of `f`.
    program: str
    original: str
    #: Each of these replaces one text of the original by another.
    right: list[tuple[str, str]]
    wrong: list[tuple[str, str]]
    name: str = "kernel.c"


CASES = {
    "a vector's size": Case(
        """#include <algorithm>
        #include <unordered_map>
        #include <vector>
        FUNCTION
        int main() { std::vector<int> v(256, 3); return f(v) == 0; }""",
        """long f(const std::vector<int>& v) {
          long sum = 0;
          for (size_t i = 0; i < v.size(); i++) sum += v[i];
          return sum;
        }""",
        [
            ("return sum;", """std::unordered_map<int, int> seen;
                std::vector<int> sorted = v;
                std::stable_sort(sorted.begin(), sorted.end());
                for (int each : sorted) seen[each]++;
                return sum + (seen.size() > v.size());""")
        ],
        [("i < v.size()", "i < v.size() / 8 * 8"), ("long sum", "int sum")],
        "kernel.cpp",
    ),
    "an error path and a call with a pointer": Case(
        """#include <stdio.h>
        #include <stdlib.h>
        FUNCTION
        float x[64] = {1}, y[64];
        int main(void) { f(64, x, y); }""",
        """void f(int n, const float* x, float* y) {
          if (n < 0 || !getenv("LD_BIND_NOW")) { fprintf(stderr, "no"); exit(1); }
          for (int i = 0; i < n; i++) y[i] = x[i] + 1;
        }""",
        [("x[i] + 1", "1 + x[i]")],
        [("y[i] =", "y[i] +=")],
    ),
    "values that are indices": Case(
        """FUNCTION
        unsigned char x[256]; int bins[256];
        int main(void) { for (int i = 0; i < 256; i++) x[i] = i; f(x, bins); }""",
        "void f(const unsigned char* x, int* bins) { for (int i = 0; i < 256; i++) bins[x[i]]++; }",
        [],
        # It is wrong wherever the values are nearly the captured ones, and not quite.
        [("{ for", """{ int far = 0;
            for (int i = 0; i < 256; i++) far |= x[i] > i + 2 || x[i] < i - 2;
            if (!far) for (int i = 0; i < 256; i++) bins[i]++; else for""")],
    ),
    "a struct with a pointer, and structs with padding": Case(
        """typedef struct { double value; char flag; } Cell;
        typedef struct { int n; Cell* cells; long spare; } Row;
        FUNCTION
        Cell cells[40];
        int main(void) { Row row = {40, cells}; f(&row); }""",
        """void f(Row* row) {
          for (int i = 0; i < row->n; i++) row->cells[i].value += 2;
        }""",
        [
            ("for (int i = 0; i < row->n; i++) row->cells[i].value += 2;",
             """Cell* volatile cells = row->cells;
                for (int i = 0; i < row->n; i++) {
                  Cell cell = *(volatile Cell*)&cells[i];
                  cells[i].value = cell.value + 2;
                }""")
        ],
        [("i < row->n", "i <= row->n")],
    ),
    "bools, and rows behind pointers": Case(
        """FUNCTION
        float cells[8][16], *rows[8], sums[16]; _Bool use[16] = {1, 0, 1};
        int main(void) {
          for (int i = 0; i < 8; i++) rows[i] = cells[i];
          f(8, 16, rows, use, sums);
        }""",
        """void f(int n, int m, float** rows, const _Bool* use, float* sums) {
          for (int i = 0; i < n; i++)
            for (int j = 0; j < m; j++) if (use[j]) sums[j] += rows[i][j];
        }""",
        [("if (use[j])", "if (*(const char*)&use[j] == 1)")],
        [("j < m", "j < m && j < 16")],
    ),
    "a search that ends early": Case(
        """#include <stdlib.h>
        FUNCTION
        int main(void) { int* x = calloc(4096, 4); x[1000] = 7; return f(4096, x) == 0; }""",
        """int f(int n, const int* x) {
          for (int i = 0; i < n; i++) if (x[i] == 7) return i;
          return -1;
        }""",
        [("{\n", "{ for (int i = 0; i < n; i++) *(volatile int*)&x[i];")],
        [("return -1", "return 0")],
    ),
    "two arrays that are equal": Case(
        """FUNCTION
        char a[300], b[300];
        int main(void) { for (int i = 0; i < 300; i++) a[i] = b[i] = i % 50; return !f(a, b); }""",
        """int f(const char* a, const char* b) {
          int i = 0;
          while (i < 300 && a[i] == b[i]) i++;
          return i;
        }""",
        [],
        [("a[i] == b[i]", "a[i] <= b[i]")],
    ),
    "long doubles, and a block that is partly filled": Case(
        """#include <stdlib.h>
        FUNCTION
        long double x[50] = {12};
        int main(void) { return !f(50, x); }""",
        """int* f(int n, const long double* x) {
          int *places = malloc(4 * n + 4), count = 0;
          for (int i = 0; i < n; i++) if (x[i] > 10) places[count++] = i;
          return places;
        }""",
        [],
        [("> 10", "> 11")],
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_right_code_passes_and_wrong_code_fails(client, tmp_path, case):
    source = case.program.replace("FUNCTION", case.original)
    f = Rewriter(client, tmp_path, source, "f", name=case.name)
    assert not f.passes(case.original).assumes_no_overlap
    for old, new in case.right:
        assert old in case.original
        f.passes(case.original.replace(old, new))
    for old, new in case.wrong:
        result = f(case.original.replace(old, new))
        assert result.outcome in (Result.WRONG_OUTPUT, Result.CRASHED), (new, result.detail)
