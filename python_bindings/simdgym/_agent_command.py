"""`simdgym-agent`. It lies outside simdgym.agents, so that it can say when that lacks its extra."""

import signal
import sys

from simdgym._errors import BadInputError, Error
from simdgym._extras import import_extra
from simdgym._private_server import EXIT_BAD_INPUT


def main() -> int:
    try:
        flags = import_extra("simdgym.agents._commands", "agents").parse()
        flags.run(flags)
    except (Error, ModuleNotFoundError, OSError) as error:
        print(f"simdgym-agent: {error}", file=sys.stderr)
        return EXIT_BAD_INPUT if isinstance(error, BadInputError) else 1
    except KeyboardInterrupt:
        print("\nsimdgym-agent: interrupted; training goes on by the same command", file=sys.stderr)
        return 128 + signal.SIGINT
    return 0
