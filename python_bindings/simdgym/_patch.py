"""Edits to a source, in whatever encoding it has, and the patch that makes them."""

import difflib
import io
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_DEFINITION = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*define(?:.*\\\r?\n)*.*", re.MULTILINE)


class Edit(NamedTuple):
    begin: int
    end: int
    text: bytes

    @classmethod
    def between(cls, before: bytes, after: bytes) -> "Edit":
        head = len(os.path.commonprefix([before, after]))
        tail = len(os.path.commonprefix([before[head:][::-1], after[head:][::-1]]))
        return cls(head, len(before) - tail, after[head : len(after) - tail])

    def is_in_macro(self, source: bytes) -> bool:
        return any(each.start() < self.begin < each.end() for each in _DEFINITION.finditer(source))


def edited(source: bytes, edits: Iterable[Edit]) -> bytes:
    for edit in sorted(edits, reverse=True):
        source = source[: edit.begin] + edit.text + source[edit.end :]
    return source


def diff(path: Path, before: bytes, after: bytes) -> bytes:
    """For `git apply` and `patch -p1`, to which only a line feed ends a line."""
    old, new = (io.BytesIO(text).readlines() for text in (before, after))
    lines = difflib.diff_bytes(
        difflib.unified_diff, old, new, _label("a" / path), _label("b" / path)
    )
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for line in lines
    )


def _label(path: Path) -> bytes:
    """A tab ends a name that has spaces."""
    name = os.fsencode(path)
    escaped = re.sub(rb'[\0-\x1f"\\]', lambda found: b"\\%03o" % found[0][0], name)
    if escaped != name:
        return b'"' + escaped + b'"'
    return name + b"\t" if b" " in name else name
