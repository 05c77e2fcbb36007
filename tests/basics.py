"""Constants for all tests. Unlike support.py, this needs no LLVM and no built program."""

from pathlib import Path

ROOT = Path(__file__).parent.parent

CODELET = """\
int a[1000], b[1000];
void init(void) { for (int i = 0; i < 1000; i++) b[i] = i; }
void loop(void) {
  for (int i = 0; i < 1000; i++) a[i] = 3 * b[i] + 1;
}
"""
FLOAT_SUM = """\
float x[2048];
float sum(void) {
  float s = 0;
  for (int i = 0; i < 2048; i++) s += x[i];
  return s;
}
"""
HANGS = CODELET.replace("void loop(void) {", "void loop(void) { while (*(volatile int*)a == 0) {}")
# A prefix for a command that gets a network of its own.
LOOPBACK_ONLY = ["unshare", "-nr", "sh", "-c", 'ip link set lo up; exec "$@"', "-"]

FORMS = [
    *({"observation": form} for form in ("graph", "padded", "features", "index", "source", "ir")),
    {"observation": "loops"},
    {"observation": "candidates"},
    {"observation": "graph", "tokens": True},
    {"observation": "padded", "tokens": True},
]
