"""An episode as text, for language models and for terminals."""

import functools
import re
import string
from typing import Any

from simdgym.observations._state import Decision, State
from simdgym.v1 import kernel_pb2

CHARACTERS = string.digits + string.ascii_letters + string.punctuation + " \t\n"
#: The most characters that tell what became of one loop.
MAX_STATUS = 512
_OTHER_CHARACTER = re.compile(f"[^{re.escape(CHARACTERS)}]")


def source_text(state: State) -> str:
    texts = [source_of(state)]
    for other in state.observed.observation.other_sources:
        texts.append(f"// {plain(other.path)}:\n{_decoded(other.content)}")
    return _with_loops("\n".join(texts), "//", state)


def ir_text(state: State) -> str:
    return _with_loops(plain(state.observed.observation.ir), ";", state)


def render(state: State, result: dict[str, Any]) -> str:
    """`result` is the last step's, or empty."""
    texts = {each.path: _decoded(each.content) for each in state.observed.observation.other_sources}
    texts[""] = source_of(state)
    rows = [title_of(state, result)]
    for loop in state.observed.loops:
        rows.append(f"{'>' if loop.index in state.marked else ' '} {_status(loop, state)}")
        lines = texts.get(loop.file, "").split("\n")
        rows += [f"      {line.strip()}" for line in lines[loop.line - 1 : loop.line]]
    return "\n".join(rows) + "\n"


def title_of(state: State, result: dict[str, Any]) -> str:
    title = state.observed.kernel.name
    if "outcome" in result:
        is_ok = result["outcome"] == "OK"
        title += f": {result['speedup']:.3f}x" if is_ok else f": {result['outcome']}"
    return plain(title)


def _with_loops(text: str, comment: str, state: State) -> str:
    """They come last, so that their line numbers hold."""
    notes = [f"{comment} {_status(loop, state)}\n" for loop in state.observed.loops]
    return text.removesuffix("\n") + "\n\n" + "".join(notes)


def _status(loop: kernel_pb2.Loop, state: State) -> str:
    if loop.index in state.marked:
        status = "to be decided now"
    elif not loop.tunable:
        status = "not tunable"
    elif loop.index not in state.decided:
        status = "undecided"
    else:
        status = _outcome(state.decided[loop.index], tuple(state.observed.grid.parts))
    place = f"line {loop.line} of {plain(loop.file)}" if loop.file else f"line {loop.line}"
    return f"loop {loop.index}, {place}: {status}"


@functools.lru_cache(4096)
def _outcome(decision: Decision, names: tuple[str, ...]) -> str:
    """One line, whatever the compiler wrote."""
    requested, applied, reason = decision
    followed = False
    if applied is None:
        text = "nothing applied; the compilation failed"
    else:
        pairs = zip(names, applied, strict=True)
        text = ", ".join(f"{name} {value}" for name, value in pairs if value)
        if not any(requested):
            return f"{text}; left to the compiler"
        followed = all(asked in (0, got) for asked, got in zip(requested, applied, strict=True))
        if not followed:
            text += "; not as requested"
    if reason:
        text += ("; " if followed else ": ") + plain(" ".join(reason.split()))
    return text if len(text) <= MAX_STATUS else text[: MAX_STATUS - 3] + "..."


def source_of(state: State) -> str:
    return _decoded(state.observed.observation.source)


def _decoded(source: bytes) -> str:
    try:
        return plain(source.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return plain(source.decode("latin-1"))


def plain(text: str) -> str:
    """In CHARACTERS, with escapes for the rest."""
    text = re.sub(r"\r\n?", "\n", text)
    return _OTHER_CHARACTER.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
