"""A kernel as a task for a language model, and a result as feedback on an attempt."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from simdgym._errors import UnusableKernelError
from simdgym._results import measurement_info
from simdgym.client._client import Client
from simdgym.rewrites._replies import MAX_CHARACTERS
from simdgym.v1 import episode_pb2, gym_pb2, kernel_pb2

# About 6,000 tokens.
_MAX_CONTEXT_CHARACTERS = 20_000
_MAX_REMARKS = 12
_STANDARD = re.compile("-std=|-ansi")
_NOT_NAMES = {"__attribute__", "__declspec", "_Alignas", "_Pragma", "decltype", "requires"}

_PROMPT = """\
Make {subject} in this {language} file faster. It is compiled by clang with {flags} for {target}.

```{fence}
{source}
```

Reply with one code block that replaces {replaced}. The block may also hold includes, such as \
<immintrin.h>{helpers}. Do not repeat anything else from the file, which stays as it is.
The new code must give {exactness} for every input, of any size and alignment. It may not use \
threads, inline assembly or system calls, and keeps nothing from one call to the next.
"""


class Task(NamedTuple):
    prompt: str
    #: The function's name. Empty if the kernel is a nest.
    function: str
    definition: bytes


def task_of(client: Client, kernel: str, compile: kernel_pb2.CompileSettings) -> Task:
    subject = gym_pb2.ListLoopsRequest(kernel=kernel, compile=compile)
    seen = client.observe(
        gym_pb2.ObserveRequest(kernel=subject, observe={"source": True, "bundle": True})
    )
    source, definition = (_decoded(text) for text in (seen.source, seen.definition))
    if len(source) > _MAX_CONTEXT_CHARACTERS:
        start = source.index(definition)
        source = "// ...\n" + source[max(0, start - _MAX_CONTEXT_CHARACTERS) : start] + definition
    is_nest, is_c = seen.bundle.HasField("nest"), seen.bundle.sources[0].endswith(".c")
    function = "" if is_nest else name_in(definition)
    prompt = _PROMPT.format(
        subject=f"the function `{function}`" if function else "one part",
        language="C" if is_c else "C++",
        target=f"-march={compile.target}" if compile.target else client.server_info().cpu,
        flags=" ".join(["-O3", *filter(_STANDARD.match, seen.bundle.compile_flags)]),
        fence="c" if is_c else "cpp",
        source=source.strip(),
        replaced="that function's definition, with the same signature"
        if function
        else f"these lines:\n\n```\n{definition}\n```\n\nKeep their variables",
        helpers="" if is_nest else ", and helper functions",
        exactness="the same results, bit for bit,"
        if compile.fp == kernel_pb2.STRICT
        else "the same results, apart from the order of floating-point operations,",
    )
    return Task(prompt, function, seen.definition)


def name_in(definition: str) -> str:
    """The first word before a parenthesis that lies in no other. Empty if there is none."""
    depth, word = 0, ""
    for token in re.findall(r"\w+|\S", definition):
        if token == "(" and depth == 0 and word.isidentifier() and word not in _NOT_NAMES:
            return word
        depth += (token in "([") - (token in ")]")
        word = token
    return ""


def request_for(
    kernel: str, code: str | bytes, settings: episode_pb2.Settings
) -> gym_pb2.EvaluateRequest:
    rewrite = code.encode(errors="replace") if isinstance(code, str) else code
    return gym_pb2.EvaluateRequest(
        kernel=kernel,
        variant={"rewrite": rewrite[:MAX_CHARACTERS]},
        compile=settings.compile,
        measure=settings.measure,
        penalty=settings.penalty,
    )


def try_out(client: Client, settings: episode_pb2.Settings, kernel: str) -> None:
    """A kernel is of use only if its own text passes as a rewrite."""
    definition = task_of(client, kernel, settings.compile).definition
    check_own_text(client.evaluate(request_for(kernel, definition, settings)))


def check_own_text(result: episode_pb2.Result) -> None:
    if result.outcome != result.OK:
        raise UnusableKernelError(f"its own text does not pass as a rewrite: {result.detail}")


def rewrite_info(result: episode_pb2.Result) -> dict[str, Any]:
    return {
        **measurement_info(result),
        "inputs_checked": result.inputs_checked,
        "assumes_no_overlap": result.assumes_no_overlap,
        "unreached_branches": tuple(result.unreached_branches),
        "remarks": "\n".join(result.remarks),
    }


def feedback_on(result: episode_pb2.Result) -> str:
    if result.outcome != result.OK:
        return f"{result.Outcome.Name(result.outcome)}: {result.detail}\n"
    lines = [
        f"OK: right on {result.inputs_checked} inputs, and {result.speedup:.2f}x as fast as the "
        "original."
    ]
    if result.assumes_no_overlap:
        lines.append("It assumes that its arrays do not overlap.")
    return "\n".join([*lines, *_first_remarks(result.remarks)]) + "\n"


def _first_remarks(remarks: Sequence[str]) -> list[str]:
    return ["The compiler's remarks:", *remarks[:_MAX_REMARKS]] if remarks else []


def _decoded(text: bytes) -> str:
    return text.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
