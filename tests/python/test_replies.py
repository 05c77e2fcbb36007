"""Taking the code out of a reply."""

import pytest
from simdgym.llm import extract_code
from simdgym.rewrites._tasks import name_in

CODE = "void loop(void) {\n  y[0] = 1;\n}\n"


@pytest.mark.parametrize(
    "reply",
    [
        CODE,
        f"Here it is:\n```c\n{CODE}```\nIt is faster.",
        f"```C++\n{CODE}```".replace("\n", "\r\n"),
        f"Sure! ```\n{CODE}```",
        f"~~~cpp title=new.c\n{CODE}~~~",
        f"```c\n{CODE}",
        f"<answer>{CODE}</answer>",
        f"<think>Perhaps\n```c\nvoid loop(void) {{}}\n```</think>{CODE}",
        f"Before:\n```c\nvoid loop(void) {{}}\n```\nAfter:\n```c\n{CODE}```",
        f"```c\n{CODE}```\nCall it so:\n```c\nint main() {{ loop(); }}\n```\n```sh\ncc a.c\n```",
        f"```c\n{CODE}```\nThen:\n```c\nif (loop(3)) {{ go(); }}\n```",
        "1. Do this:\n   ```c\n" + "".join(f"   {line}\n" for line in CODE.splitlines()) + "   ```",
    ],
)
def test_code_is_found_as_models_write_it(reply):
    assert extract_code(reply, "loop") == CODE


def test_helpers_in_blocks_of_their_own_are_kept():
    helpers = ["#include <math.h>\n", "static int one(void) { return 1; }\n"]
    reply = "".join(f"Next:\n```c\n{code}```\n" for code in ("a = b;\n", *helpers, CODE))
    assert extract_code(reply, "loop") == "".join([*helpers, CODE])


@pytest.mark.parametrize(
    "head",
    [
        "__attribute__((noinline, aligned(64))) void f(int (*g)(int))",
        '[[gnu::target("avx")]] static decltype(g(1)) Table::f (int n)',
    ],
)
def test_a_functions_name_is_found_past_its_attributes(head):
    assert name_in(head + " { h(); }") == "f"
