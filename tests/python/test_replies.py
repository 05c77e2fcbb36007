"""Taking the code out of a reply."""

import pytest
from simdgym.llm import extract_code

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
        "1. Do this:\n   ```c\n" + "".join(f"   {line}\n" for line in CODE.splitlines()) + "   ```",
    ],
)
def test_code_is_found_as_models_write_it(reply):
    assert extract_code(reply, "loop") == CODE
