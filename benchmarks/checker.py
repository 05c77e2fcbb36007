"""The checker of rewrites: the faults that it misses, the right code that it passes, its speed."""

import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import baseline
import faults
import simdgym
from common import Result, milliseconds, new_server, report, timed
from simdgym.v1 import gym_pb2

RIGHT = Path(__file__).parent / "rewrites" / "right"
FAULTS_PER_CODELET = 16
FAULTS_PER_SIZED = 40
TUNE_SECONDS = 3


class Kernel(NamedTuple):
    name: str
    id: str
    source: str
    definition: str


def _kernel(client: simdgym.Client, name: str, id: str) -> Kernel:
    seen = client.observe(gym_pb2.ObserveRequest(kernel={"kernel": id}, observe={"source": True}))
    return Kernel(name, id, seen.source.decode(), seen.definition.decode())


def _codelets(client: simdgym.Client, dataset: str) -> Iterator[Kernel]:
    """One of each source. The others differ from it only in a type or a size."""
    families = set()
    for listed in client.list_kernels(dataset):
        kernel = _kernel(client, listed.name, listed.id)
        if (family := kernel.source.partition("\n")[0]) not in families:
            families.add(family)
            yield kernel


def _sized(client: simdgym.Client, name: str) -> Kernel:
    return _kernel(
        client, name, client.add_kernel(simdgym.Program(faults.SIZED / f"{name}.c", "kernel")).id
    )


def _request(
    kernel: Kernel, code: str, fp: str = "STRICT", **measure: float
) -> gym_pb2.EvaluateRequest:
    return gym_pb2.EvaluateRequest(
        kernel=kernel.id, variant={"rewrite": code.encode()}, compile={"fp": fp}, measure=measure
    )


def _check(client: simdgym.Client, kernel: Kernel, codes: list[str], fp: str) -> list[Result]:
    """With hardly any timing."""
    results = dict(
        client.evaluate_batch([_request(kernel, code, fp, budget_ms=0.1) for code in codes])
    )
    for result in results.values():
        if isinstance(result, simdgym.Error):
            raise result
    return [results[position] for position in range(len(codes))]


def _is_caught_by_one_input(result: Result) -> bool:
    """The first input is the captured one. A plain run on it sees no stray read."""
    return result.inputs_checked == 1 and not result.detail.startswith("it reads outside")


def _count_misses(rng: random.Random, held_out: bool) -> None:
    told: Counter[str] = Counter()
    missed: dict[str, list[str]] = {"one input": [], "STRICT": [], "PRAGMA": []}
    with new_server() as client, tempfile.TemporaryDirectory() as folder:
        kernels = [*_codelets(client, "builtin"), *_codelets(client, "builtin/nests")]
        kernels += [_sized(client, path.stem) for path in sorted(faults.SIZED.glob("*.c"))]
        kernels = [each for each in kernels if zlib.crc32(each.name.encode()) % 2 == held_out]
        for kernel in kernels:
            most = FAULTS_PER_CODELET if kernel.name.startswith("builtin") else FAULTS_PER_SIZED
            drawn = faults.faults_of(kernel.definition, most, rng)
            results = _check(client, kernel, [fault.definition for fault in drawn], "STRICT")
            pairs = [each for each in zip(drawn, results, strict=True) if each[1].code_id]
            matter = faults.can_be_told(
                kernel.source, kernel.definition, [each[0] for each in pairs], Path(folder)
            )
            pairs = [pair for pair, matters in zip(pairs, matter, strict=True) if matters]
            loose = _check(client, kernel, [fault.definition for fault, _ in pairs], "PRAGMA")
            for (fault, strict), rounded in zip(pairs, loose, strict=True):
                told[fault.kind] += 1
                verdicts = {"one input": not _is_caught_by_one_input(strict)}
                verdicts |= {
                    "STRICT": strict.outcome == Result.OK,
                    "PRAGMA": rounded.outcome == Result.OK,
                }
                for way in (way for way, passes in verdicts.items() if passes):
                    missed[way].append(fault.kind)
                    if way != "one input":
                        print(
                            f"{way} missed in {kernel.name}:\n{fault.definition}", file=sys.stderr
                        )
    kinds = ", ".join(f"{count} {kind}" for kind, count in told.most_common())
    report(f"Faults in {len(kernels)} kernels", f"{told.total()} ({kinds})")
    for way, label in (
        ("STRICT", "`strict`"),
        ("PRAGMA", "`pragma`"),
        ("one input", "the captured input alone"),
    ):
        kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(missed[way]).most_common())
        report(f"Missed by {label}", f"{len(missed[way]) / told.total():.2%} ({kinds or 'none'})")


def misses_in_development(rng: random.Random) -> None:
    """On the half of the kernels that may be looked at while the checker is changed."""
    _count_misses(rng, held_out=False)


def misses(rng: random.Random) -> None:
    _count_misses(rng, held_out=True)


def _own_rewrites(client: simdgym.Client) -> Iterator[tuple[str, Kernel, str, str]]:
    for path in sorted(RIGHT.glob("*.c")):
        name, idea = path.stem.split(".")
        yield (
            path.name,
            _sized(client, name),
            path.read_text(),
            "PRAGMA" if idea == "reordered" else "STRICT",
        )


def _tuned_definition(client: simdgym.Client, kernel: Kernel, folder: Path) -> str:
    """Empty if `tune` finds no schedule."""
    (folder / "nest.c").write_text(kernel.source)
    command = [Path(sys.executable).with_name("simdgym"), "tune", "nest.c", "--patch", "nest.patch"]
    command += ["--seconds", str(TUNE_SECONDS), "--store", "store", "--json"]
    tuned = json.loads(subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout)
    steps = [
        f"nest {nest['index']}: {nest['schedule']}" for nest in tuned["nests"] if nest["schedule"]
    ]
    if not steps:
        return ""
    request = gym_pb2.ObserveRequest(
        kernel={"kernel": kernel.id},
        variant={"schedule": "; ".join(steps)},
        observe={"source": True},
    )
    before, after = kernel.source.split(kernel.definition)
    changed = client.observe(request).source.decode().removesuffix(after)
    if changed.startswith(before):
        return changed.removeprefix(before)
    # The nest is in a helper, of which the rewrite then brings its own copy.
    code = changed[before.rindex("\nstatic ") :]
    helper = code.partition("(")[0].split()[-1]
    return re.sub(rf"\b{helper}\(", f"new_{helper}(", code)


def right_rewrites(_: random.Random) -> None:
    with new_server() as client, tempfile.TemporaryDirectory() as folder:
        tuned = [
            (kernel.name, kernel, definition, "STRICT")
            for kernel in _codelets(client, "builtin/nests")
            if (definition := _tuned_definition(client, kernel, Path(folder)))
        ]
        for label, cases in (("`tune`'s schedules", tuned), ("Rewrites", [*_own_rewrites(client)])):
            results = {name: client.evaluate(_request(*case)) for name, *case in cases}
            failed = [
                f"{name}: {each.detail}"
                for name, each in results.items()
                if each.outcome != Result.OK
            ]
            report(
                f"{label} that pass",
                "; ".join([f"{len(cases) - len(failed)} of {len(cases)}", *failed]),
            )


def _with_width(definition: str, width: int) -> str:
    """New code for any function, so that nothing stored answers."""
    head, loop, rest = definition.rpartition("for (")
    return f'{head}_Pragma("clang loop vectorize_width({width})") {loop}{rest}'


def steps(_: random.Random) -> None:
    """One at a time, each beside a compile-and-run of the same text."""
    seconds: dict[str, list[tuple[float, float, Result]]] = {"": [], "#include <immintrin.h>\n": []}
    first = []
    with new_server() as client, tempfile.TemporaryDirectory() as folder:
        for kernel in [*_codelets(client, "builtin"), *_codelets(client, "builtin/nests")]:
            first.append(timed(client.evaluate, _request(kernel, kernel.definition))[0])
            for width, (include, rows) in zip((2, 16), seconds.items(), strict=True):
                code = include + _with_width(kernel.definition, width)
                ours, result = timed(client.evaluate, _request(kernel, code))
                if result.origin == Result.MEASURED and result.outcome == Result.OK:
                    source = kernel.source.replace(kernel.definition, code).encode()
                    rows.append((ours, baseline.take_step(source, Path(folder)).seconds, result))
    for include, rows in seconds.items():
        ours, theirs, results = zip(*rows, strict=True)
        share = statistics.median(a / b for a, b in zip(ours, theirs, strict=True))
        figures = f"{milliseconds(ours)} against {milliseconds(theirs)}"
        figures += f"; {share:.2f} of its time (n = {len(rows)})"
        report(
            f"A rewrite{' with `immintrin.h`' if include else ''}, against compile-and-run", figures
        )
        parts = (
            f"{name} {milliseconds([getattr(each.times, f'{name}_ms') / 1000 for each in results])}"
            for name in ("compile", "prepare", "verify", "measure")
        )
        noisy = statistics.mean(not each.quiet for each in results)
        report("Its parts", f"{', '.join(parts)}; {noisy:.0%} not quiet")
    report("A kernel's first rewrite", milliseconds(first))
