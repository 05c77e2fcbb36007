"""Takes the code out of a language model's reply."""

import re
import textwrap

_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)
# A reply that was cut off has no closing fence. The bounds keep the search linear in a reply that
# repeats itself.
_FENCED = re.compile(r"(```|~~~) ?([\w+]{0,20})[^\n`]{0,80}\n(.*?)(?:\1|\Z)", re.DOTALL)
_TAGGED = re.compile(r"<(code|answer|solution)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_HELPER = re.compile(r"\s*(?://.*\n\s*)?(?:#\s*(?:include|define)|static|inline|template)\b")
_C_LANGUAGES = {"", "c", "cc", "cpp", "c++", "cxx", "h", "hpp"}
#: Longer than any rewrite that a server takes, and shorter than its largest message.
MAX_CHARACTERS = 1 << 19


def extract_code(reply: str, function: str = "") -> str:
    """Finds the code in a reply.

    What comes before `</think>` is ignored. Of several code blocks, the last that defines
    `function` is taken, with any blocks of includes and helpers right before it. A reply with no
    block is taken whole.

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
    start = r"^(?![ \t]*(?:if|for|while|switch|return)\b)[^\n=;{]{0,300}?"
    head = re.compile(rf"{start}\b{re.escape(function)} ?\([^;{{}}]{{0,1000}}\{{", re.MULTILINE)
    defining = [number for number, code in enumerate(blocks) if function and head.search(code)]
    first = last = defining[-1] if defining else len(blocks) - 1
    while defining and first > 0 and first - 1 not in defining and _HELPER.match(blocks[first - 1]):
        first -= 1
    return "".join(textwrap.dedent(code).rstrip() + "\n" for code in blocks[first : last + 1])
