"""Small programs whose functions the tests of rewrites replace."""

import simdgym
from simdgym.v1 import gym_pb2

from support import Cli, Result

# Its step is 1, its length is a multiple of every vector's, and no value is above 100.
HEAD = "void scale(int n, int step, float gain, const float* x, float* y)"
LOOP = "for (int i = 0; i < n; i++) y[i] = x[i * step] > 100 ? 0 : gain * x[i * step];"
SCALE = f"""\
#include <stdio.h>
#include <stdlib.h>
float table[64];
{HEAD} {{
  {LOOP}
}}
int main(void) {{
  float *x = aligned_alloc(64, 1024), *y = calloc(256, 4);
  for (int i = 0; i < 256; i++) x[i] = i % 8;
  scale(256, 1, 1, x, y);
  printf("%g\\n", y[5] + table[1]++);
}}
"""

SUM = """\
double x[300], total;
void init(void) { for (int i = 0; i < 300; i++) x[i] = 1.0 / (i + 1); }
void loop(void) {
  double sum = 0;
  for (int i = 0; i < 300; i++) sum += x[i];
  total = sum;
}
"""

# Far slower than it need be, on any CPU.
SLOW = """\
#include <stdio.h>
unsigned in[2000], out[2000];
__attribute__((noinline)) void totals(int n, const unsigned* x, unsigned* y) {
  for (int i = 0; i < n; i++) {
    y[i] = 1;
    for (int j = 0; j <= i; j++) y[i] = y[i] * 31 + x[j];
  }
}
int main(int argc, char** argv) {
  for (int i = 0; i < 2000; i++) in[i] = i * argc;
  for (int round = 0; round < 100; round++) totals(400 + argc, in, out), in[0] += out[300];
  printf("%u\\n", out[399]);
}
"""
QUICK = """\
__attribute__((noinline)) void totals(int n, const unsigned* x, unsigned* y) {
  unsigned sum = 1;
  for (int i = 0; i < n; i++) y[i] = sum = sum * 31 + x[i];
}
"""


def scale_with(body, before=""):
    return f"{before}\n{HEAD} {{\n{body}\n}}\n"


class Rewriter:
    """Tries rewrites of one kernel."""

    def __init__(self, client, folder, source, function="", name="kernel.c", **program):
        path = folder / Cli(folder).write(name, source)
        self.client = client
        self.kernel = client.add_kernel(simdgym.Program(path, function, **program)).id

    def __call__(self, code, fp="STRICT", **fields):
        fields.setdefault("measure", {"budget_ms": 2})
        variant = {"rewrite": code.encode() if isinstance(code, str) else code}
        return self.client.evaluate(
            gym_pb2.EvaluateRequest(
                kernel=self.kernel, variant=variant, compile={"fp": fp}, **fields
            )
        )

    def passes(self, code, **fields):
        result = self(code, **fields)
        assert result.outcome == Result.OK, result.detail
        return result

    def fails(self, code, outcome, **fields):
        """Returns the detail."""
        result = self(code, **fields)
        assert Result.Outcome.Name(result.outcome) == outcome, result.detail
        assert (result.reward, result.speedup) == (-9, 0)
        return result.detail
