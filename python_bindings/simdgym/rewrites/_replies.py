"""Takes the code out of a language model's reply."""

import re
import textwrap

_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)
# A reply that was cut off has no closing fence. The bounds keep the search linear in a reply that
# repeats itself.
_FENCED = re.compile(r"(```|~~~) ?([\w+]{0,20})[^\n`]{0,80}\n(.*?)(?:\1|\Z)", re.DOTALL)
_TAGGED = re.compile(r"<(code|answer|solution)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_C_LANGUAGES = {"", "c", "cc", "cpp", "c++", "cxx", "h", "hpp"}
#: Longer than any rewrite that a server takes, and shorter than its largest message.
MAX_CHARACTERS = 1 << 19


def extract_code(reply: str, function: str = "") -> str:
    """Finds the code in a reply.

    What comes before `</think>` is ignored. Of several code blocks, the last that defines
    `function` is taken. A reply with no block is taken whole.

    Args:
        reply: What the model wrote.
        function: The name of the function that it was asked for, if known.

    Returns:
        The code, which may be empty or not be code at all.

    Example:
        >>> extract_code("Try this:\\n```c\\nvoid loop(void) {}\\n```\\nIt is faster.")
        'void loop(void) {}\\n'
    """
    answer = _THOUGHTS.sub("", reply[-MAX_CHARACTERS:]).replace("\r\n", "\n")
    blocks = [code for _, name, code in _FENCED.findall(answer) if name.lower() in _C_LANGUAGES]
    blocks = blocks or [code for _, code in _TAGGED.findall(answer)]
    if not blocks:
        return answer
    head = re.compile(rf"\b{re.escape(function)} ?\([^;{{}}]{{0,1000}}\{{")
    defining = [code for code in blocks if function and head.search(code)]
    return textwrap.dedent((defining or blocks)[-1]).rstrip() + "\n"
