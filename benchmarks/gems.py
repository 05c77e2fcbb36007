"""Measures the kernel generator's figures in docs/results.md."""

import argparse
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import psutil
from common import report
from numpy.typing import NDArray

ROOT = Path(__file__).parent.parent
SIMDGYM = ROOT / "build/bin/simdgym"
CLANG = "clang-22"
LINK = [CLANG, "-fuse-ld=lld"]
CACHE_KB = 512
SIMULATED_KB = [8 << shift for shift in range(11)]
COLOURS = {"compute_bound": "#1f77b4", "memory_bound": "#d95f02"}

# Follows a kernel's source. GLOBALS(F) applies F to the type and name of each of its variables.
CHECKER = r"""
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define SAVE(type, name)               \
  static char old_##name[sizeof name]; \
  memcpy(old_##name, &name, sizeof name);
#define COMPARE(type, name) changed |= memcmp(old_##name, &name, sizeof name) != 0;
#define CHECK(type, name)                                   \
  for (size_t n = 0; n < sizeof name / sizeof(type); n++) { \
    type value = ((type*)&name)[n];                         \
    finite &= value == 0 || isnormal(value + 0.0f);         \
  }

int main(void) {
  int changed = 0, finite = 1;
  init();
  GLOBALS(SAVE)
  loop();
  GLOBALS(COMPARE)
  for (int call = 1; call < 10; call++) loop();
  finite &= !fetestexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID | FE_DIVBYZERO);
  GLOBALS(CHECK)
  printf("%s %s\n", finite ? "finite" : "", changed ? "changed" : "");
}
"""

# Takes every load and store of a kernel through 8-way LRU caches of the sizes in its arguments,
# and prints each one's misses for each access in the second call.
SIMULATOR = r"""
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WAYS = 8, LINE = 64 };
static struct Cache { uintptr_t (*sets)[WAYS], set_count, misses; } caches[32];
static int cache_count;
static uintptr_t accesses;

static void touch(void* address) {
  uintptr_t line = (uintptr_t)address / LINE;
  accesses++;
  for (struct Cache* cache = caches; cache < caches + cache_count; cache++) {
    uintptr_t* set = cache->sets[line % cache->set_count];
    int way = 0;
    while (way < WAYS - 1 && set[way] != line) way++;
    cache->misses += set[way] != line;
    memmove(set + 1, set, way * sizeof *set);
    set[0] = line;
  }
}

#define HOOKS(bytes)                                                  \
  void __sanitizer_cov_load##bytes(void* address) { touch(address); } \
  void __sanitizer_cov_store##bytes(void* address) { touch(address); }
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16)

void init(void), loop(void);

int main(int count, char** kilobytes) {
  init();
  for (; cache_count < count - 1; cache_count++) {
    struct Cache* cache = &caches[cache_count];
    cache->set_count = atol(kilobytes[cache_count + 1]) * 1024 / LINE / WAYS;
    cache->sets = calloc(cache->set_count, sizeof *cache->sets);
  }
  loop();
  accesses = 0;
  for (int i = 0; i < cache_count; i++) caches[i].misses = 0;
  loop();
  for (int i = 0; i < cache_count; i++) printf("%f\n", (double)caches[i].misses / accesses);
}
"""


def generate_command(count: int, seed: int, folder: Path) -> list[str]:
    words = ["--count", count, "--seed", seed, "--out", folder]
    words += ["--with", f"cache={CACHE_KB}K", "--with", "line=64"]
    return [str(word) for word in (SIMDGYM, "generate", *words)]


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def generate(count: int, seed: int, folder: Path) -> list[Path]:
    subprocess.run(generate_command(count, seed, folder), check=True, stdout=subprocess.DEVNULL)
    return sorted(folder.glob("*.c"))


def passed_checks(kernel: Path, program: Path) -> list[str]:
    source = kernel.read_text()
    variables = re.findall(r"^([a-z][a-z ]*) ([ar]\d+)[\[;]", source, re.MULTILINE)
    listing = " ".join(f"F({kind}, {name})" for kind, name in variables)
    flags = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-lm"]
    built = subprocess.run(
        [*LINK, *flags, "-x", "c", "-", "-o", str(program)],
        input=f"{source}#define GLOBALS(F) {listing}\n{CHECKER}",
        text=True,
    )
    if built.returncode != 0:
        return []
    done = subprocess.run([program], stdout=subprocess.PIPE, text=True)
    return ["compiled", "clean", *done.stdout.split()] if done.returncode == 0 else ["compiled"]


def sanitize(count: int, seed: int) -> None:
    figures = {
        "compiled": "Compile",
        "clean": "Run clean under AddressSanitizer and UBSan",
        "finite": "Hold only zeros and normal numbers after ten calls",
        "changed": "Change their output",
    }
    with scratch() as folder:
        kernels = generate(count, seed, folder / "kernels")
        passed = {kernel.name: passed_checks(kernel, folder / "program") for kernel in kernels}
    for check, figure in figures.items():
        failed = [name for name, checks in passed.items() if check not in checks]
        example = f"; not {failed[0]}" if failed else ""
        report(figure, f"{len(passed) - len(failed)} of {count}{example}")


def simulated_misses(kernel: Path, folder: Path) -> list[float]:
    """Scalar code, so that an access is one element."""
    flags = ["-O3", "-fno-vectorize", "-fno-slp-vectorize"]
    flags += ["-fsanitize-coverage=func,trace-loads,trace-stores"]
    subprocess.run([CLANG, *flags, "-c", str(kernel), "-o", "kernel.o"], cwd=folder, check=True)
    subprocess.run([*LINK, "-no-pie", "kernel.o", "simulator.o"], cwd=folder, check=True)
    output = subprocess.check_output([str(word) for word in (folder / "a.out", *SIMULATED_KB)])
    return [float(word) for word in output.split()]


def plot(misses: dict[str, NDArray[np.float64]], path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gems", "font.size": 9})
    plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})
    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
    for family, rows in misses.items():
        colour = COLOURS[family]
        counts, edges = np.histogram(rows[:, SIMULATED_KB.index(CACHE_KB)], bins=40, range=(0, 1))
        left.stairs(counts, edges, fill=True, color=colour, label=f"{family} ({len(rows)})")
        low, median, high = np.percentile(rows, [5, 50, 95], axis=0)
        right.plot(np.log2(SIMULATED_KB), median, color=colour)
        right.fill_between(np.log2(SIMULATED_KB), low, high, color=colour, alpha=0.2, linewidth=0)
    left.set(title=f"In the {CACHE_KB}K cache of the labels")
    left.set(xlabel="Misses for each access", ylabel="Kernels")
    left.legend(frameon=False, loc="upper center")
    right.set(title="In other caches: median and middle 90%")
    right.set(xlabel="Simulated cache", ylabel="Misses for each access")
    names = [f"{size}K" if size < 1024 else f"{size // 1024}M" for size in SIMULATED_KB]
    right.set_xticks(np.log2(SIMULATED_KB[::2]), names[::2])
    right.axvline(np.log2(CACHE_KB), color="grey", linestyle=":")
    figure.savefig(path, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))


def simulate(count: int, seed: int) -> None:
    rows: dict[str, list[list[float]]] = {family: [] for family in COLOURS}
    with scratch() as folder:
        (folder / "simulator.c").write_text(SIMULATOR)
        subprocess.run([CLANG, "-O2", "-c", "simulator.c"], cwd=folder, check=True)
        for kernel in generate(count, seed, folder / "kernels"):
            family = "memory_bound" if "// memory_bound" in kernel.read_text() else "compute_bound"
            rows[family].append(simulated_misses(kernel, folder))
    misses = {family: np.array(found) for family, found in rows.items()}
    for family, found in misses.items():
        low, median, high = np.percentile(found[:, SIMULATED_KB.index(CACHE_KB)], [0, 50, 100])
        spread = f"median {median:.3f}, from {low:.3f} to {high:.3f} (n = {len(found)})"
        report(f"Misses for each access, `{family}`", spread)
    plot(misses, ROOT / "docs/gems.svg")


def watch(command: list[str]) -> tuple[float, list[int]]:
    """The seconds, and the peak resident bytes of the command and of all that it started."""
    start = time.perf_counter()
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    peaks = [0, 0]
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peaks[0] = max(peaks[0], process.memory_info().rss)
            children = process.children(recursive=True)
            peaks[1] = max(peaks[1], sum(child.memory_info().rss for child in children))
        time.sleep(0.05)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peaks


def rate(counts: list[int], seed: int) -> None:
    for count in counts:
        with scratch() as folder:
            seconds, (client, server) = watch(generate_command(count, seed, folder))
        memory = f"{client / 2**20:.0f} MB in the client and {server / 2**20:.0f} MB in its server"
        report(f"Writing {count:,} kernels", f"{count / seconds:,.0f} a second; at most {memory}")


def main() -> None:
    parts = ["sanitize", "simulate", "rate"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="the parts to run")
    parser.add_argument("--seed", type=int, default=1, help="the dataset's seed")
    parser.add_argument("--count", type=int, default=1000, help="kernels to sanitize and simulate")
    parser.add_argument(
        "--rate-counts",
        type=int,
        nargs="+",
        default=[10_000, 1_000_000],
        help="kernels to write for the rate; a million take 4 GB in $TMPDIR",
    )
    arguments = parser.parse_args()
    if "sanitize" in arguments.only:
        sanitize(arguments.count, arguments.seed)
    if "simulate" in arguments.only:
        simulate(arguments.count, arguments.seed)
    if "rate" in arguments.only:
        rate(arguments.rate_counts, arguments.seed)


if __name__ == "__main__":
    main()
