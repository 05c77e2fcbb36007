"""How the time of `simdgym-agent suggest` grows with a file's functions."""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from common import report, timed

SIZES = (16, 160, 1600)
FUNCTION = """\
float dot{0}(const float* a, const float* b, int n) {{
  float sum = {0};
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}}
"""


def _suggest(folder: str) -> None:
    command = [Path(sys.executable).with_name("simdgym-agent"), "suggest", "many.c"]
    command += ["--fp", "pragma", "--store", "store"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def run(_: random.Random) -> None:
    times = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "many.c").write_text("".join(map(FUNCTION.format, range(size))))
            times.append(timed(_suggest, folder)[0])
    for size, before, seconds in zip(SIZES[1:], times, times[1:], strict=False):
        figure = f"`suggest` on {size:,} functions, against a tenth of them"
        report(figure, f"{seconds / before:.1f}x: {seconds:.1f} s against {before:.1f} s")
