"""The fixed words in which a graph's nodes are observed."""

import functools
import re

import numpy as np
from numpy.typing import NDArray

#: Of NODE_TEXTS, TOKENS, FEATURE_NAMES and the numbers in `paths`, and of what each entry means.
#: A model should record it.
VOCABULARY_VERSION = 1

_TYPES = ("i1", "i8", "i16", "i32", "i64", "i128", "half", "bfloat", "float", "double", "x86_fp80")
_OPCODES = (
    *("ret", "br", "switch", "invoke", "resume", "unreachable", "landingpad", "call", "phi"),
    *("fneg", "add", "fadd", "sub", "fsub", "mul", "fmul", "udiv", "sdiv", "fdiv", "urem", "srem"),
    *("frem", "shl", "lshr", "ashr", "and", "or", "xor", "icmp", "fcmp", "select", "freeze"),
    *("alloca", "load", "store", "getelementptr", "fence", "cmpxchg", "atomicrmw"),
    *("trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc", "fpext"),
    *("ptrtoint", "inttoptr", "bitcast", "extractelement", "insertelement", "shufflevector"),
    *("extractvalue", "insertvalue"),
)
_CALLEES = (
    *("fmuladd", "fma", "sqrt", "fabs", "abs", "smin", "smax", "umin", "umax", "minnum", "maxnum"),
    *("exp", "log", "pow", "sin", "cos", "floor", "ceil", "copysign", "ctpop", "fshl"),
    *("memset", "memcpy", "memmove"),
)

#: A node's text is observed as its position here. Position 0 stands for every other text.
NODE_TEXTS = (
    *("[other]", "[external]", "; undefined function", "var", "val", "*", "[]", "vector", "struct"),
    *_TYPES,
    *_OPCODES,
)

#: What a node's full text may hold. Names and numbers count only by their kind.
TOKENS = (
    *("[local]", "[global]", "[float]", "[integer]", "[negative]", "[power of two]"),
    *("0", "1", "2", "4", "8", "16", "true", "false", "null", "poison", "undef", "zeroinitializer"),
    *("ptr", "void", "label", "[", "<", "{", "="),
    *_TYPES,
    *_OPCODES,
    *("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"),
    *("oeq", "ogt", "oge", "olt", "ole", "one", "ueq", "une", "ord", "uno"),
    *("nsw", "nuw", "nneg", "exact", "disjoint", "inbounds", "volatile", "fast", "reassoc"),
    *(f"@{name}" for name in _CALLEES),
)

_COLUMNS = {token: column for column, token in enumerate(TOKENS)}
_WORD = re.compile(r'[%@!#]"[^"]*"|c"[^"]*"|align \d+|[%@!#]?[-\w.$+]+|[\[<{=]')
_INTEGER = re.compile(r"-?\d+")
_FLOAT = re.compile(r"-?\d+\.\d|0x")


def bag_of_tokens(full_text: str) -> NDArray[np.int64]:
    """By position in TOKENS, 1 for those that the text holds."""
    bag = np.zeros(len(TOKENS), np.int64)
    for word in _WORD.findall(full_text):
        column = _COLUMNS.get(word, _COLUMNS.get(_kind_of(word)))
        if column is not None:
            bag[column] = 1
    return bag


@functools.lru_cache(4096)
def _kind_of(word: str) -> str:
    if word.startswith("%"):
        return "[local]"
    if word.startswith("@"):
        name = word.removeprefix("@").removeprefix("llvm.").partition(".")[0]
        callee = name if name in _CALLEES else name.removesuffix("f")
        return f"@{callee}" if callee in _CALLEES else "[global]"
    if _INTEGER.fullmatch(word):
        if word.startswith("-"):
            return "[negative]"
        return "[power of two]" if int(word).bit_count() == 1 else "[integer]"
    return "[float]" if _FLOAT.match(word) else ""
