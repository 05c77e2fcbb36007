"""Small faulty changes to a function, and an oracle that says which of them matter."""

import json
import random
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

ORACLE = Path(__file__).parent / "rewrites" / "oracle.c"
SIZED = Path(__file__).parent / "rewrites" / "sized"

_OPERATORS = {
    "+": "-", "-": "+", "*": "+", "/": "*", "+=": "=", "-=": "+=", "*=": "+=", "|=": "&=",
    "&&": "||", "||": "&&", "&": "|", "|": "&", "^": "|", ">>": "<<", "<<": ">>", "==": "!=",
    "!=": "==", ">": ">=", ">=": ">", "<": "<=", "<=": "<",
}  # fmt: skip
_NARROWER = {"double": "float", "float": "_Float16", "int": "short", "unsigned": "unsigned short"}
_NARROWER |= {"long": "int", "int64_t": "int", "uint64_t": "unsigned", "uint32_t": "uint16_t"}
_FLOAT = r"(?<![\w.])(\d+\.\d*(?:e-?\d+)?|\d+e-?\d+)(f?)"
_INTEGER = r"(?<![\w.])(?<!e-)(\d+)(?![\w.])"
_CONDITION = r"((?:[^()]|\([^()]*\))+)"

_Change = Callable[[re.Match[str]], Sequence[str]]
_CHANGES: list[tuple[str, str, _Change]] = [
    ("bound", r"; (\w+) (<=?) ([^;]+);", lambda m: [
        f"; {m[1]} {m[2]} {end};"
        for end in (f"({m[3]}) - 1", f"({m[3]}) + 1", f"({m[3]}) / 4 * 4", f"({m[3]}) / 16 * 16")
    ]),
    ("bound", r"for \((\w+ \w+) = ([^;,]+);", lambda m: [f"for ({m[1]} = {m[2]} + 1;"]),
    ("index", r"\[([^][]+)\]", lambda m: [f"[{m[1]} + 1]", f"[{m[1]} - 1]", f"[({m[1]}) & ~1]"]),
    ("index", r"\[(\w+)\]\[(\w+)\]", lambda m: [f"[{m[2]}][{m[1]}]"]),
    ("operator", r" ([-+*/&|^<>=!]{1,2}) ", lambda m: [f" {_OPERATORS.get(m[1], m[1])} "]),
    ("constant", _INTEGER, lambda m: [str(int(m[1]) + 1), str(int(m[1]) - 1)]),
    ("constant", _FLOAT, lambda m: [f"({m[0]} * 1.01{m[2]} + 1e-6{m[2]})"]),
    ("branch", rf"if \({_CONDITION}\)", lambda m: ["if (0)", "if (1)"]),
    ("branch", r"([=(] ?)([^=;?()]+) \?", lambda m: [f"{m[1]}0 ?", f"{m[1]}1 ?"]),
    ("branch", r" (&&|\|\|) [^;?()&|]+(?=[;)])", lambda m: [""]),
    ("precision", r"\b(\w+)(?= \w+ =)", lambda m: [_NARROWER.get(m[1], m[1])]),
    ("precision", r" (\+?=) ([^;{}]+);", lambda m: [f" {m[1]} (float)({m[2]});"]),
    ("precision", r"\b(sqrt|exp|fabs|sin|cos)\(", lambda m: [f"{m[1]}f("]),
]  # fmt: skip


class Fault(NamedTuple):
    kind: str
    definition: str


def faults_of(definition: str, most: int, rng: random.Random) -> list[Fault]:
    """With as many of each kind as the function allows."""
    start = definition.index("{")
    head, body = definition[:start], re.sub(r"//.*", "", definition[start:])
    by_kind: dict[str, list[Fault]] = {}
    seen = {body}
    for kind, text in [*_changed(body), *_confused(head, body)]:
        if text not in seen:
            seen.add(text)
            by_kind.setdefault(kind, []).append(Fault(kind, head + text))
    ranked = [
        (rank, rng.random(), fault)
        for faults in by_kind.values()
        for rank, fault in enumerate(rng.sample(faults, len(faults)))
    ]
    return [fault for *_, fault in sorted(ranked)[:most]]


def _changed(body: str) -> Iterator[tuple[str, str]]:
    for kind, pattern, change in _CHANGES:
        for found in re.finditer(pattern, body):
            for text in change(found):
                yield kind, body[: found.start()] + text + body[found.end() :]


def _confused(head: str, body: str) -> Iterator[tuple[str, str]]:
    """One use of a parameter becomes another parameter, 0 or 1."""
    numbers = re.findall(r"\b(?:int|float|double|uint32_t) (\w+)[,)]", head)
    for found in re.finditer(r"\b\w+\b", body):
        for text in [*numbers, "0", "1"] if found[0] in numbers else []:
            yield "parameter", body[: found.start()] + text + body[found.end() :]


def can_be_told(source: str, definition: str, faults: Sequence[Fault], folder: Path) -> list[bool]:
    """For each fault, whether one of 200 inputs tells it from `definition`. They all compile."""
    name = "kernel" if "drawn.h" in source else "loop"
    versions = [definition, *(fault.definition for fault in faults)]
    functions = [
        # Only the original decides whether an input is valid.
        '__attribute__((no_sanitize("undefined")))\n' * (number > 0)
        + re.sub(rf"\b{name}\(", f"version{number}(", text, count=1)
        for number, text in enumerate(versions)
    ]
    names = ", ".join(f"version{number}" for number in range(len(versions)))
    constants = ["0", *re.findall(_INTEGER, definition), *re.findall(r"'.'", definition)]
    constants += [number for number, _ in re.findall(_FLOAT, definition)]
    chosen = f"""
        static __typeof__(&version0) const versions[] = {{{names}}};
        static __typeof__(&version0) {name};
    """
    run = "Drive();" if name == "kernel" else _codelet_run(source, folder)
    (folder / "versions.c").write_text(
        source.replace(definition, "\n".join([*functions, chosen]))
        + f"""
        const int version_count = {len(versions)}, constant_count = {len(constants)};
        const double constants[] = {{{", ".join(constants)}}};
        void Vary(void*, __SIZE_TYPE__, __SIZE_TYPE__, char);
        void Run(int number) {{ {name} = versions[number]; {run} }}
        """
    )
    command = ["clang-22", "-O1", "-march=native", "-w", "-DORACLE", f"-I{SIZED}"]
    command += ["-fsanitize=address", "-fsanitize-trap=undefined", "-fsanitize=undefined"]
    helper = folder / "oracle.o"
    if not helper.exists():
        subprocess.run(["clang-22", "-O2", "-c", ORACLE, "-o", helper], check=True)
    subprocess.run([*command, "versions.c", helper, "-lm", "-o", "oracle"], cwd=folder, check=True)
    options = {"ASAN_OPTIONS": "detect_leaks=0:symbolize=0:handle_sigill=0:print_legend=0"}
    ended = subprocess.run([folder / "oracle"], env=options, capture_output=True, check=True)
    valid, *told = map(int, ended.stdout.split())
    return [valid == 200 and each == 1 for each in told]


def _codelet_run(source: str, folder: Path) -> str:
    """Statements that bring each global back, fill it anew, vary it, and call the function."""
    (folder / "codelet.c").write_text(source)
    command = ["clang-22", "-fsyntax-only", "-Xclang", "-ast-dump=json", "codelet.c"]
    tree = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    restores, changes = [], []
    for node in tree["inner"]:
        if node["kind"] != "VarDecl" or node.get("storageClass") == "extern":
            continue
        name, written = node["name"], node["type"]["qualType"]
        if "*" in written or "const" in written:
            continue
        first = name + "[0]" * written.count("[")
        letter = f"""_Generic({first}, float: 'f', double: 'd',
            default: __builtin_classify_type({first}) == 1 ? '0' + sizeof {first} : '?')"""
        restores.append(f"""
            static __typeof__({name}) first_{name};
            __builtin_memcpy(has_run ? (void*)&{name} : &first_{name},
                             has_run ? (void*)&first_{name} : &{name}, sizeof {name});""")
        changes.append(f"Vary(&{name}, sizeof {name}, sizeof {first}, {letter});")
    return "\n".join(
        ["static int has_run;", *restores, "has_run = 1; init();", *changes, "loop();"]
    )
