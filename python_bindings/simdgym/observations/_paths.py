"""code2vec's path contexts, from the server's syntax tree."""

import itertools
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from simdgym.v1 import syntax_pb2

_ROWS = 200
_MAX_LENGTH = 8
_MAX_WIDTH = 2
_LEAF_BUCKETS = 1023
_PATH_BUCKETS = 16383
_LOOP_TEXTS = {"ForStmt", "WhileStmt", "DoStmt", "CXXForRangeStmt"}

#: Texts, from a leaf upwards.
_Branch = tuple[str, ...]
_Context = tuple[str, str, str]


def bounds() -> NDArray[np.int64]:
    return np.tile([_LEAF_BUCKETS, _PATH_BUCKETS, _LEAF_BUCKETS], (_ROWS, 1))


def encode(tree: syntax_pb2.SyntaxTree, marked: Sequence[int]) -> NDArray[np.int32]:
    """Of too many contexts, those with the least hashes stay, so like code gets like samples."""
    hashed = sorted((_hash(" ".join(each)), each) for each in set(contexts(tree, marked)))
    rows = np.zeros((_ROWS, 3), np.int32)
    for row, (_, context) in zip(rows, hashed, strict=False):
        row[:] = [_hash(text) for text in context] % bounds()[0] + 1
    return rows


def contexts(tree: syntax_pb2.SyntaxTree, marked: Sequence[int]) -> Iterator[_Context]:
    """Leaf, path and leaf, for the nests of the marked loops."""
    texts = [tree.texts[text] for text in tree.node_text]
    # By node, then by child from right to left.
    below: defaultdict[int, list[list[_Branch]]] = defaultdict(list)
    for node in reversed(_nodes_of_nests(tree, texts, marked)):
        children = below.pop(node, [])[::-1]
        for position, left in enumerate(children):
            right = itertools.chain(*children[position + 1 : position + 1 + _MAX_WIDTH])
            for up, down in itertools.product(left, right):
                if len(up) + len(down) <= _MAX_LENGTH:
                    yield up[0], " ".join([*up[1:], f"<{texts[node]}>", *down[:0:-1]]), down[0]
        branches = [*itertools.chain(*children)] if children else [()]
        below[tree.node_parent[node]].append(
            [(*branch, texts[node]) for branch in branches if len(branch) + 1 < _MAX_LENGTH]
        )


def _nodes_of_nests(
    tree: syntax_pb2.SyntaxTree, texts: Sequence[str], marked: Sequence[int]
) -> list[int]:
    """In preorder, and without the innermost loops that are not marked."""
    outermost: list[int | None] = []
    for node, (parent, loop) in enumerate(zip(tree.node_parent, tree.node_loop, strict=True)):
        nest = outermost[parent] if parent >= 0 else None
        if nest is None and texts[node] in _LOOP_TEXTS:
            nest = node
        outermost.append(-1 if loop >= 0 and loop not in marked else nest)
    nests = {outermost[node] for node, loop in enumerate(tree.node_loop) if loop in marked}
    return [node for node, nest in enumerate(outermost) if nest in nests]


def _hash(text: str) -> int:
    return zlib.crc32(text.encode())
